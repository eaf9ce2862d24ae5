- op: add
  path: /spec/template/spec/topologySpreadConstraints
  value:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {app.kubernetes.io/name: pipesight}
      matchLabelKeys: [app.kubernetes.io/component, pod-template-hash]
# A Jetson that has joined but is not yet enrolled has no taint to keep servers off it.
- op: add
  path: /spec/template/spec/nodeSelector
  value: {kubernetes.io/arch: amd64}
