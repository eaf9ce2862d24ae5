# The agent on every enrolled board. A profile names the DaemonSet, and adds its image and its engine.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipesight
resources: [../common, agent.yaml, storage.yaml, network.yaml]
components: [../components/nvidia, ../components/pod]
configMapGenerator:
  - name: every-agent
    literals:
      - HOME=/tmp
      - PIPESIGHT_METRICS_HOST=0.0.0.0
      - PIPESIGHT_METRICS_PORT=9464
      - PIPESIGHT_LOG_FORMAT=json
      - PIPESIGHT_BUNDLE=/bundle
      - PIPESIGHT_DATA_DIR=/board/spool
      - PIPESIGHT_SERVER=gateway:50051
      - PIPESIGHT_CA_FILE=/gateway-ca/ca.crt
patches:
  - target: {kind: DaemonSet}
    # The group `video` owns a Jetson's GPU and its cameras.
    patch: |
      - {op: add, path: /spec/template/spec/securityContext/supplementalGroups, value: [44]}
