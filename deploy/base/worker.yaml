apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  labels: &labels {app.kubernetes.io/component: worker}
spec:
  selector: {matchLabels: *labels}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata: {labels: *labels}
    spec:
      # The drain, and time to hand back what did not finish in it.
      terminationGracePeriodSeconds: 150
      initContainers:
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
        - name: worker
          image: pipesight-server
          command: [pipesight, serve, worker]
          envFrom: *settings
          env:
            - {name: PIPESIGHT_JOBS, value: "2"}
            - {name: PIPESIGHT_DRAIN_SECONDS, value: "120"}
            - {name: PIPESIGHT_WEBHOOKS, value: /webhooks/webhooks.toml}
            - name: PIPESIGHT_SERVICE_SECRET
              valueFrom:
                secretKeyRef: {name: pipesight-services, key: secret}
          ports: []
          volumeMounts:
            - {name: services-ca, mountPath: /services-ca, readOnly: true}
            - {name: webhooks, mountPath: /webhooks, readOnly: true}
            - {name: data, mountPath: /data}
          resources:
            requests: {cpu: "1", memory: 1536Mi, ephemeral-storage: 40Gi}
            limits: {memory: 4Gi}
      volumes:
        - name: services-ca
          secret: {secretName: pipesight-services, items: [{key: ca.crt, path: ca.crt}]}
        - name: webhooks
          secret: {secretName: pipesight-webhooks, defaultMode: 0440}
        - {name: data, emptyDir: {}}
