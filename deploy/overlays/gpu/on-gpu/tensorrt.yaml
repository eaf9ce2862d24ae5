- {op: test, path: /spec/template/spec/initContainers/2/name, value: triton}
- {op: replace, path: /spec/template/spec/initContainers/2/command/1, value: --model-repository=/models/tensorrt}
- {op: add, path: /spec/template/spec/initContainers/2/resources/limits/nvidia.com~1gpu, value: 1}
# A plan fits only the GPU and the TensorRT that built it, so it is built here, in Triton's image.
- op: add
  path: /spec/template/spec/initContainers/2
  value:
    name: plans
    image: tritonserver
    command: [/models/tensorrt/build-plans.sh]
    env: [{name: HOME, value: /tmp}]
    volumeMounts:
      - {name: models, mountPath: /models}
      - {name: tmp, mountPath: /tmp}
    resources:
      requests: {cpu: "1", memory: 2Gi}
      limits: {memory: 8Gi, nvidia.com/gpu: 1}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- {op: add, path: /spec/template/spec/runtimeClassName, value: nvidia}
- op: add
  path: /spec/template/spec/tolerations
  value: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
# With no spare GPU, a new pod could never start beside the old one.
- {op: replace, path: /spec/strategy/rollingUpdate, value: {maxSurge: 0, maxUnavailable: 1}}
- {op: add, path: /spec/progressDeadlineSeconds, value: 3600}
