# For one host. Start each process with the --metrics-port that is named here, and remove the parts that you
# do not run. `pipesight serve` with no role is one process: list it as the gateway.
global:
  scrape_interval: 30s
  evaluation_interval: 30s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: pipesight
    static_configs:
      - {targets: ["127.0.0.1:9464"], labels: {component: gateway}}
      - {targets: ["127.0.0.1:9465"], labels: {component: worker}}
      - {targets: ["127.0.0.1:9466"], labels: {component: edge}}
