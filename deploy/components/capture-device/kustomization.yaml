# A camera on /dev/video0. A hostPath to a device works only in a privileged container, so a device
# plugin hands it over: generic-device-plugin, run with --domain=devic.es.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/resources/limits/devic.es~1video, value: 1}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: PIPESIGHT_SOURCE, value: /dev/video0}}
