# The server on one host's GPU, with TensorRT in its own process. On Kubernetes, Triton has the GPU instead.
FROM python:3.14-slim-trixie AS build
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv /opt/pipesight \
    && /opt/pipesight/bin/pip install --constraint /source/constraints.txt "/source[server,tensorrt]"
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/pipesight/bin/pip install tensorrt-cu13==11.4.0.106

FROM python:3.14-slim-trixie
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
