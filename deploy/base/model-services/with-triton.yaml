# The rest of each model service. Its Triton is in the same pod, so the two always hold the same bundle.
apiVersion: apps/v1
kind: Deployment
metadata: {name: each}
spec:
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    spec:
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: repository
          image: pipesight-server
          command: [pipesight, bundle, triton, /models, --stage, $(STAGE)]
          envFrom: [{configMapRef: {name: every-server}}]
          env:
            - name: STAGE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
          volumeMounts:
            - {name: bundle, mountPath: /bundle, readOnly: true}
            - {name: models, mountPath: /models}
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        # A sidecar: it is up before the service starts, and stays until the service has drained.
        - name: triton
          restartPolicy: Always
          image: tritonserver
          command:
            - tritonserver
            - --model-repository=/models/onnx
            # Triton does not check who calls it, so only its metrics leave the pod.
            - --grpc-address=127.0.0.1
            - --allow-http=false
            - --metrics-address=0.0.0.0
            - --exit-timeout-secs=10
          env: [{name: HOME, value: /tmp}]
          ports: [{name: triton-metrics, containerPort: 8002}]
          # It opens its ports after the models have loaded, and exits if one does not load.
          startupProbe:
            httpGet: {path: /metrics, port: triton-metrics}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe: {httpGet: {path: /metrics, port: triton-metrics}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /metrics, port: triton-metrics}, timeoutSeconds: 10, failureThreshold: 6}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      containers:
        - name: service
          image: pipesight-server
          envFrom: [{configMapRef: {name: every-server}}]
          env:
            - {name: PIPESIGHT_TRITON, value: "127.0.0.1:8001"}
            - {name: PIPESIGHT_TLS_CERT, value: /tls/tls.crt}
            - {name: PIPESIGHT_TLS_KEY, value: /tls/tls.key}
            - name: PIPESIGHT_SERVICE_SECRET
              valueFrom:
                secretKeyRef: {name: pipesight-services, key: secret}
          lifecycle:
            # Callers can still find this pod until DNS has dropped it.
            preStop: {sleep: {seconds: 10}}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
      volumes:
        - name: tls
          secret:
            secretName: pipesight-services
            defaultMode: 0440
            items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
        - {name: models, emptyDir: {}}
