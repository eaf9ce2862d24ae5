apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: edge}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: edge}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 50051}] # The gateway, inside the cluster or at its public address
    - ports: [{port: 554}, {port: 8554}] # An RTSP camera
