apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app.kubernetes.io/name: pipesight, app.kubernetes.io/component: gateway}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: https, port: 443, targetPort: https}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: &labels {app.kubernetes.io/component: gateway}
spec:
  selector: {matchLabels: *labels}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata: {labels: *labels}
    spec:
      terminationGracePeriodSeconds: 45
      initContainers:
        # Not a Job: those cannot be changed by an upgrade, and nothing would wait for one.
        - name: migrate
          image: pipesight-server
          command: [pipesight, serve, migrate]
          envFrom: &settings
            - configMapRef: {name: every-server}
            - configMapRef: {name: gateway-and-worker}
            - secretRef: {name: pipesight-store}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      containers:
        - name: gateway
          image: pipesight-server
          command: [pipesight, serve, gateway]
          envFrom: *settings
          env:
            - {name: PIPESIGHT_HTTP_PORT, value: "8443"}
            - {name: PIPESIGHT_TLS_CERT, value: /tls/tls.crt}
            - {name: PIPESIGHT_TLS_KEY, value: /tls/tls.key}
            - name: PIPESIGHT_SERVICE_SECRET
              valueFrom:
                secretKeyRef: {name: pipesight-services, key: secret}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8443}
          lifecycle:
            # New connections still arrive until every node has heard that this pod is leaving.
            preStop: {sleep: {seconds: 10}}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: services-ca, mountPath: /services-ca, readOnly: true}
            - {name: data, mountPath: /data}
          resources:
            requests: {cpu: 500m, memory: 768Mi, ephemeral-storage: 20Gi}
            limits: {memory: 2Gi}
      volumes:
        - name: tls
          secret: {secretName: pipesight-gateway-tls, defaultMode: 0440}
        - name: services-ca
          secret: {secretName: pipesight-services, items: [{key: ca.crt, path: ca.crt}]}
        - {name: data, emptyDir: {}}
