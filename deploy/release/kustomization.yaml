# What every overlay runs. Give each image of ours a `newName` in your registry.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  # The one setting that rolls a bundle out to servers and edge nodes, and back. Never reuse a tag.
  - {name: pipesight-bundle, newTag: starter}
  - {name: pipesight-server, newTag: 0.1.0}
  - {name: pipesight-server-arm64, newTag: 0.1.0}
  - {name: pipesight-jetson-orin, newTag: 0.1.0}
  - {name: pipesight-jetson-nano-triton, newTag: 0.1.0}
  - {name: tritonserver, newName: nvcr.io/nvidia/tritonserver, newTag: 25.08-py3}
