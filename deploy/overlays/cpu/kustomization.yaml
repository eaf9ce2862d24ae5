# The servers, with every network on Triton's ONNX Runtime backend.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
components: [../../release]
