# The server on one host's GPU, with TensorRT in its own process. On Kubernetes, Triton has the GPU instead.
FROM nvcr.io/nvidia/tensorrt:25.08-py3 AS base

FROM base AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
# The system's packages hold the tensorrt module.
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv --system-site-packages /opt/pipesight \
    && /opt/pipesight/bin/pip install --constraint /source/constraints.txt "/source[server,tensorrt]"

FROM base
COPY --from=build /opt/pipesight /opt/pipesight
RUN useradd --uid 10001 --no-log-init --home-dir /tmp pipesight \
    && install -d -o pipesight -g pipesight /data
ENV PATH=/opt/pipesight/bin:$PATH \
    PIPESIGHT_DATA_DIR=/data \
    PIPESIGHT_BACKEND=tensorrt \
    PIPESIGHT_ENGINE_CACHE=/data/engines
USER 10001:10001
WORKDIR /data
EXPOSE 8080 50051
ENTRYPOINT ["pipesight"]
CMD ["serve"]
