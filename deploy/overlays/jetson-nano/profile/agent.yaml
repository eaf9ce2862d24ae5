- {op: replace, path: /metadata/name, value: edge-jetson-nano}
- {op: add, path: /spec/selector/matchLabels/pipesight~1edge, value: jetson-nano}
- {op: add, path: /spec/template/metadata/labels/pipesight~1edge, value: jetson-nano}
- {op: add, path: /spec/template/spec/nodeSelector/pipesight~1edge, value: jetson-nano}
- {op: add, path: /spec/template/spec/containers/0/image, value: pipesight-server-arm64}
- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PIPESIGHT_TRITON, value: "127.0.0.1:8001"}}
# The agent, Triton, the GPU and the system share 4 GB.
- op: add
  path: /spec/template/spec/containers/0/resources
  value:
    requests: {cpu: "1", memory: 512Mi}
    limits: {memory: 1Gi}
- {op: add, path: /spec/template/spec/volumes/-, value: {name: models, emptyDir: {}}}
- op: add
  path: /spec/template/spec/initContainers/-
  value:
    name: repository
    image: pipesight-server-arm64
    command: [pipesight, bundle, triton, /models, --nano]
    envFrom: [{configMapRef: {name: every-agent}}]
    volumeMounts:
      - {name: bundle, mountPath: /bundle, readOnly: true}
      - {name: models, mountPath: /models}
      - {name: tmp, mountPath: /tmp}
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 1Gi}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- op: add
  path: /spec/template/spec/initContainers/-
  value:
    name: plans
    image: pipesight-jetson-nano-triton
    command: [/models/tensorrt/build-plans.sh, /board/engines]
    volumeMounts:
      - {name: models, mountPath: /models}
      - {name: board, mountPath: /board}
      - {name: tmp, mountPath: /tmp}
    resources:
      requests: {cpu: "1", memory: 1536Mi}
      limits: {memory: 3Gi}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- op: add
  path: /spec/template/spec/initContainers/-
  value:
    name: triton
    restartPolicy: Always
    image: pipesight-jetson-nano-triton
    # It listens on every address, and the network policy keeps other pods out.
    command:
      - tritonserver
      - --model-repository=/models/tensorrt
      - --backend-directory=/opt/tritonserver/backends
      - --min-supported-compute-capability=5.3
      - --pinned-memory-pool-byte-size=33554432
      - --exit-timeout-secs=10
    ports: [{name: triton-http, containerPort: 8000}]
    startupProbe:
      httpGet: {path: /v2/health/ready, port: triton-http}
      periodSeconds: 2
      timeoutSeconds: 5
      failureThreshold: 150
    livenessProbe: {httpGet: {path: /v2/health/live, port: triton-http}, timeoutSeconds: 10, failureThreshold: 6}
    volumeMounts:
      - {name: models, mountPath: /models, readOnly: true}
      - {name: tmp, mountPath: /tmp}
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      limits: {memory: 2Gi}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
