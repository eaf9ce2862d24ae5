# What servers and edge nodes share. Every overlay holds it, so each can be applied alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipesight
resources: [namespace.yaml, network.yaml, rbac.yaml]
