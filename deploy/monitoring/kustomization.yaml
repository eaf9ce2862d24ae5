# Mount the first ConfigMap as Prometheus's configuration. Grafana's sidecar finds the second by its label.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rbac.yaml]
generatorOptions: {disableNameSuffixHash: true}
configMapGenerator:
  - name: pipesight-prometheus
    namespace: monitoring
    files: [prometheus.yml=prometheus-kubernetes.yml, alerts.yml]
  - name: pipesight-dashboard
    namespace: monitoring
    files: [pipesight.json=dashboard.json]
    options:
      labels: {grafana_dashboard: "1"}
