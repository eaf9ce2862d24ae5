apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [features.yaml, localizer.yaml, detector.yaml]
patches:
  - target: {kind: Deployment}
    path: with-triton.yaml
