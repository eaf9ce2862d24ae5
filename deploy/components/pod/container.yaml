- op: add
  path: /spec/template/spec/containers/0/securityContext
  value: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: bundle, mountPath: /bundle, readOnly: true}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/containers/0/ports/-
  value: {name: metrics, containerPort: 9464}
# The probes use the metrics port, because Kubernetes' gRPC probe cannot speak TLS.
- op: add
  path: /spec/template/spec/containers/0/startupProbe
  value: {httpGet: {path: /livez, port: metrics}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 90}
- op: add
  path: /spec/template/spec/containers/0/readinessProbe
  value: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 5, timeoutSeconds: 5}
- op: add
  path: /spec/template/spec/containers/0/livenessProbe
  value: {httpGet: {path: /livez, port: metrics}, timeoutSeconds: 10, failureThreshold: 6}
