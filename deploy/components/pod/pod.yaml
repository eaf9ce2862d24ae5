- op: add
  path: /spec/selector/matchLabels/app.kubernetes.io~1name
  value: pipesight
# Or a Service named pipesight would set PIPESIGHT_PORT to an address.
- op: add
  path: /spec/template/spec/enableServiceLinks
  value: false
- op: add
  path: /spec/template/spec/automountServiceAccountToken
  value: false
- op: add
  path: /spec/template/spec/securityContext
  value:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}
- op: add
  path: /spec/template/spec/initContainers/0
  value:
    name: bundle
    image: pipesight-bundle
    command: [cp, -Rf, /image/., /bundle]
    volumeMounts: [{name: bundle, mountPath: /bundle}]
    resources:
      requests: {cpu: 50m, memory: 32Mi}
      limits: {memory: 128Mi}
    securityContext:
      {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: bundle, emptyDir: {sizeLimit: 2Gi}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: tmp, emptyDir: {}}
