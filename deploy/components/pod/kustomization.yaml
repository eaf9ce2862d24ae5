# What every pod of ours has: the restricted level, the bundle, probes, and a place for temporary files.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs: {app.kubernetes.io/name: pipesight}
    includeTemplates: true
patches:
  - target: {kind: Deployment|DaemonSet}
    path: pod.yaml
  - target: {kind: Deployment|DaemonSet}
    path: container.yaml
