# Added to compose.yaml, it moves the worker to the host's GPU.
services:
  worker:
    image: pipesight-gpu:0.1.0
    build: {dockerfile: deploy/images/gpu.Dockerfile}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
