# Triton 2.19, the last for JetPack 4.6, which NVIDIA ships only as an archive. Build it for linux/arm64.
# On this JetPack, NVIDIA's container runtime mounts CUDA, TensorRT and trtexec from the board.
FROM nvcr.io/nvidia/l4t-base:r32.7.1 AS base

FROM base AS unpack
ADD https://github.com/triton-inference-server/server/releases/download/v2.19.0/tritonserver2.19.0-jetpack4.6.1.tgz /triton.tgz
RUN mkdir /triton && tar -xzf /triton.tgz -C /triton

FROM base
RUN apt-get update \
    && apt-get install -y --no-install-recommends libarchive13 libb64-0d libre2-4 libssl1.1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=unpack /triton/bin /opt/tritonserver/bin
COPY --from=unpack /triton/lib /opt/tritonserver/lib
COPY --from=unpack /triton/backends/tensorrt /opt/tritonserver/backends/tensorrt
ENV PATH=/opt/tritonserver/bin:$PATH \
    LD_LIBRARY_PATH=/opt/tritonserver/lib:/usr/local/cuda/lib64 \
    NVIDIA_VISIBLE_DEVICES=all \
    HOME=/tmp
USER 10001:44
ENTRYPOINT ["tritonserver"]
