# The same object that k3s and NVIDIA's GPU Operator make. Without it the API server refuses the pods.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: nvidia}
handler: nvidia
