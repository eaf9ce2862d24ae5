- {op: replace, path: /metadata/name, value: edge-jetson-orin}
- {op: add, path: /spec/selector/matchLabels/pipesight~1edge, value: jetson-orin}
- {op: add, path: /spec/template/metadata/labels/pipesight~1edge, value: jetson-orin}
- {op: add, path: /spec/template/spec/nodeSelector/pipesight~1edge, value: jetson-orin}
- {op: add, path: /spec/template/spec/containers/0/image, value: pipesight-jetson-orin}
- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PIPESIGHT_BACKEND, value: tensorrt}}
- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PIPESIGHT_ENGINE_CACHE, value: /board/engines}}
# The GPU shares the board's memory, and the smallest Orin has 4 GB.
- op: add
  path: /spec/template/spec/containers/0/resources
  value:
    requests: {cpu: "2", memory: 1536Mi}
    limits: {memory: 2560Mi}
- op: add
  path: /spec/template/spec/initContainers/-
  value:
    name: plans
    image: pipesight-jetson-orin
    command: [pipesight, bundle, engines, --stage, detector, --engine-cache, /board/engines]
    envFrom: [{configMapRef: {name: every-agent}}]
    volumeMounts:
      - {name: bundle, mountPath: /bundle, readOnly: true}
      - {name: board, mountPath: /board}
      - {name: tmp, mountPath: /tmp}
    resources:
      requests: {cpu: "1", memory: 1536Mi}
      limits: {memory: 3Gi}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
