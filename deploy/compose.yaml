# One host: a gateway and a worker that share SQLite and a folder.
name: pipesight

x-server: &server
  image: pipesight-server:0.1.0
  build: {context: .., dockerfile: deploy/images/server.Dockerfile}
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s
  # A volume for /tmp, because sampled frames wait there and a tmpfs would hold them in memory.
  volumes: ["data:/data", /tmp]
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/healthz')"]
    start_period: 5m

services:
  gateway:
    <<: *server
    command: [serve, gateway]
    environment:
      PIPESIGHT_METRICS_PORT: "9464"
      PIPESIGHT_HOST: 0.0.0.0
      # Plaintext is safe only while the ports below stay on the host's loopback.
      PIPESIGHT_BEHIND_PROXY: "true"
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080", "127.0.0.1:9464:9464"]
  worker:
    <<: *server
    command: [serve, worker]
    environment:
      PIPESIGHT_METRICS_PORT: "9464"
      PIPESIGHT_HOST: 0.0.0.0
    # The metrics are where monitoring/prometheus-host.yml looks for them.
    ports: ["127.0.0.1:9465:9464"]

volumes:
  data:
