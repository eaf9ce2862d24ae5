# For a Prometheus in the namespace `monitoring`, which the network policies admit. It needs the role in
# rbac.yaml.
global:
  scrape_interval: 30s
  evaluation_interval: 30s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: pipesight
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [pipesight]}
    relabel_configs:
      - action: keep
        source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name, __meta_kubernetes_pod_container_port_name]
        regex: pipesight;(triton-)?metrics
      - {action: drop, source_labels: [__meta_kubernetes_pod_phase], regex: Succeeded|Failed}
      - {source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], target_label: component}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}
      # An agent is known by its node, whatever its pod is called this week.
      - source_labels: [component, __meta_kubernetes_pod_node_name]
        regex: edge;(.+)
        target_label: instance
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: triton-metrics
        target_label: job
        replacement: pipesight-triton
