# Our pods may look names up and be scraped. All else is refused unless another policy allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: only-dns-and-metrics}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipesight}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 9464}, {port: 8002}]
  egress:
    # To any address, because a node's own DNS cache is not a pod.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
