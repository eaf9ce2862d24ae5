# The servers, with the picture networks as TensorRT plans. The localizer is small, and stays on a CPU.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
components: [../../components/nvidia, on-gpu, ../../release]
