# Every call to the gateway needs TLS and a token, so it may come from anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 50051}, {port: 8443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway-and-worker}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipesight}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [gateway, worker]}]
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: pipesight}
      ports: [{port: 50061, endPort: 50063}]
    # Only you know these addresses: add a `to` to each.
    - ports: [{port: 5432}] # PostgreSQL
    - ports: [{port: 443}, {port: 8333}, {port: 9000}] # The bucket, and webhooks
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: model-services}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: pipesight}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [features, localizer, detector]}]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: pipesight}
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [gateway, worker]}]
      ports: [{port: 50061, endPort: 50063}]
