apiVersion: v1
kind: Service
metadata: {name: localizer}
spec:
  # Headless, so that callers see every replica. One address would pin each caller to one pod.
  clusterIP: None
  selector: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: localizer}
  ports: [{name: grpc, port: 50062}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: localizer
  labels: &labels {app.kubernetes.io/component: localizer}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
        - name: service
          command: [pipesight, serve, localizer]
          ports: [{name: grpc, containerPort: 50062}]
