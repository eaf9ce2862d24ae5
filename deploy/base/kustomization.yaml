# The servers, with Triton on CPUs. The Secrets that they name come from ../make-secrets.sh.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pipesight
resources:
  - ../common
  - gateway.yaml
  - worker.yaml
  - model-services
  - autoscaling.yaml
  - disruption.yaml
  - network.yaml
components: [../components/pod]
configMapGenerator:
  - name: every-server
    literals:
      - HOME=/tmp
      - PIPESIGHT_HOST=0.0.0.0
      - PIPESIGHT_METRICS_PORT=9464
      - PIPESIGHT_LOG_FORMAT=json
      - PIPESIGHT_BUNDLE=/bundle
  - name: gateway-and-worker
    literals:
      - PIPESIGHT_DATA_DIR=/data
      - PIPESIGHT_FEATURES=features:50061
      - PIPESIGHT_LOCALIZER=localizer:50062
      - PIPESIGHT_DETECTOR=detector:50063
      - PIPESIGHT_SERVICE_CA_FILE=/services-ca/ca.crt
      # 16 GiB. A worker's ephemeral storage must hold one video for each of its jobs.
      - PIPESIGHT_MAX_UPLOAD_BYTES=17179869184
patches:
  - target: {kind: Deployment}
    path: placement.yaml
  - target: {kind: HorizontalPodAutoscaler}
    path: by-cpu.yaml
