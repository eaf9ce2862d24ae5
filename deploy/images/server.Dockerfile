# Every server role on CPUs, and the client of Triton. Built for arm64, it is also the Jetson Nano's agent.
FROM python:3.14-slim-trixie AS build
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip \
    python3 -m venv /opt/pipesight \
    && /opt/pipesight/bin/pip install --constraint /source/constraints.txt "/source[triton]"

FROM python:3.14-slim-trixie
COPY --from=build /opt/pipesight /opt/pipesight
RUN useradd --uid 10001 --no-log-init --home-dir /tmp pipesight \
    && install -d -o pipesight -g pipesight /data
ENV PATH=/opt/pipesight/bin:$PATH \
    PIPESIGHT_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
EXPOSE 8080 50051
ENTRYPOINT ["pipesight"]
CMD ["serve"]
