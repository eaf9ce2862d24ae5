# The edge agent for JetPack 6: Python 3.10, CUDA 12.6 and TensorRT 10.3. Build it for linux/arm64.
FROM nvcr.io/nvidia/l4t-tensorrt:r10.3.0-runtime AS base

FROM base AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
# The system's packages hold the tensorrt module. constraints.txt is for Python 3.14, and CUDA 13.
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv --system-site-packages /opt/pipesight \
    && /opt/pipesight/bin/pip install "/source[tensorrt]" "cuda-bindings==12.*"

FROM base
COPY --from=build /opt/pipesight /opt/pipesight
RUN useradd --uid 10001 --no-log-init --home-dir /tmp --groups video pipesight \
    && install -d -o pipesight -g pipesight /data
ENV PATH=/opt/pipesight/bin:$PATH \
    NVIDIA_VISIBLE_DEVICES=all \
    PIPESIGHT_DATA_DIR=/data \
    PIPESIGHT_BACKEND=tensorrt \
    PIPESIGHT_ENGINE_CACHE=/data/engines
# With no group named, the user keeps `video`, which owns the GPU.
USER 10001
WORKDIR /data
ENTRYPOINT ["pipesight"]
CMD ["edge", "run"]
