apiVersion: v1
kind: Service
metadata: {name: features}
spec:
  # Headless, so that callers see every replica. One address would pin each caller to one pod.
  clusterIP: None
  selector: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: features}
  ports: [{name: grpc, port: 50061}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: features
  labels: &labels {app.kubernetes.io/component: features}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: service
          command: [pipesight, serve, features]
          ports: [{name: grpc, containerPort: 50061}]
