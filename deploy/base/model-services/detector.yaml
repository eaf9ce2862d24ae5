apiVersion: v1
kind: Service
metadata: {name: detector}
spec:
  # Headless, so that callers see every replica. One address would pin each caller to one pod.
  clusterIP: None
  selector: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: detector}
  ports: [{name: grpc, port: 50063}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: detector
  labels: &labels {app.kubernetes.io/component: detector}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: service
          command: [pipesight, serve, detector]
          ports: [{name: grpc, containerPort: 50063}]
