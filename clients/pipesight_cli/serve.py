"""`pipesight serve`."""

import threading
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli import options, serve_models
from pipesight_cli.options import option
from pipesight_cli.serve_options import DatabaseUrl, LogFormatOption, MetricsPort
from pipesight_cli.terminal import command, say
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.limits import LEASE_SECONDS, Limits
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.runtime.logs import LogFormat, start_logging
from pipesight_services.runtime.process import DRAIN_SECONDS, leave_soon, stop_signal
from pipesight_services.video.hardware import DecoderName

app = typer.Typer()
_GATEWAY_PORT = 50051


def _service(stage: str) -> object:
    return option(
        f"--{stage}", f"Call this {stage} service, in place of running it here.", metavar="HOST:PORT"
    )


@app.command("worker", help="Run only the analyses and the webhooks.")
@app.command("gateway", help="Serve only the API.")
@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    data_dir: options.DataDir = options.DEFAULT_DATA_DIR,
    database_url: DatabaseUrl = None,
    storage_url: Annotated[
        str | None,
        option(
            "--storage-url", "A bucket, in place of files in the data folder.", metavar="s3://BUCKET/PREFIX"
        ),
    ] = None,
    port: Annotated[
        int | None,
        option(
            "--port",
            f"The gRPC port: {_GATEWAY_PORT}, or none for a worker. 0 takes a free one.",
            min=0,
            max=65535,
        ),
    ] = None,
    http_port: Annotated[
        int, option("--http-port", "The HTTP port; 0 takes a free one.", min=0, max=65535)
    ] = 8080,
    host: options.Host = "127.0.0.1",
    tls_cert: options.TlsCert = None,
    tls_key: options.TlsKey = None,
    behind_proxy: options.BehindProxy = False,
    webhooks: Annotated[Path | None, option("--webhooks", "A TOML file of addresses to notify.")] = None,
    jobs: Annotated[int, option("--jobs", "Videos that a worker analyses at once.", min=1)] = 1,
    worker_id: Annotated[
        str | None, option("--worker-id", "A worker's name; by default the first that is free.")
    ] = None,
    lease_seconds: Annotated[
        float,
        option("--lease-seconds", "A worker that is silent for this long loses its jobs.", min=1, max=86400),
    ] = LEASE_SECONDS,
    drain_seconds: Annotated[
        float, option("--drain-seconds", "How long an analysis may go on after SIGTERM.", min=0, max=86400)
    ] = DRAIN_SECONDS,
    max_upload_bytes: Annotated[
        int, option("--max-upload-bytes", "The largest video.", min=1)
    ] = Limits.upload_bytes,
    max_queued_jobs: Annotated[
        int, option("--max-queued-jobs", "Unfinished inspections in one project.", min=1)
    ] = Limits.queued_jobs,
    max_open_streams: Annotated[
        int, option("--max-open-streams", "Watches, downloads and PUTs at once.", min=1)
    ] = Limits.open_streams,
    upload_idle_hours: Annotated[
        float, option("--upload-idle-hours", "An upload expires after this long with no bytes.", min=0.0001)
    ] = Limits.upload_idle_hours,
    max_analysis_hours: Annotated[
        float, option("--max-analysis-hours", "An analysis fails after this long.", min=0.0001, max=8760)
    ] = Limits.analysis_hours,
    retention_days: Annotated[
        float | None,
        option("--retention-days", "Remove a video this long after its analysis. Results stay.", max=36500),
    ] = None,
    reserve_bytes: Annotated[
        int, option("--reserve-bytes", "Disk space that uploads must leave free.", min=0)
    ] = Limits.reserve_bytes,
    bundle: options.BundleFolder = None,
    code_tables: Annotated[
        Path | None, option("--code-tables", "A folder of code tables to use in place of Pipesight's own.")
    ] = None,
    backend: options.Backend = BackendName.AUTO,
    precision: options.Arithmetic = Precision.FASTEST,
    decoder: options.Decoder = DecoderName.SOFTWARE,
    features: Annotated[str | None, _service("features")] = None,
    localizer: Annotated[str | None, _service("localizer")] = None,
    detector: Annotated[str | None, _service("detector")] = None,
    triton: options.Triton = None,
    service_secret: options.ServiceSecret = None,
    service_ca_file: Annotated[
        Path | None, option("--service-ca-file", "Trust the model services' TLS by this PEM file.")
    ] = None,
    metrics_port: MetricsPort = None,
    log_format: LogFormatOption = LogFormat.TEXT,
) -> None:
    """Run the inspection server: everything in one process, or only the part that is named."""
    with command("triton" if triton else "server"):
        if context.invoked_subcommand:
            if early := options.typed_flags(context):
                raise SettingsError(f"put {early[0]} after `{context.invoked_subcommand}`")
            return
        ready, stopping = threading.Event(), stop_signal()
        start_logging(log_format)
        from pipesight_services.gateway.server import GatewayRole, Server, WorkerRole
        from pipesight_services.gateway.store.store import Store
        from pipesight_services.inference.bundle import Bundle
        from pipesight_services.inspection.topology import RemoteServices, open_pipeline
        from pipesight_services.runtime.listener import Listener
        from pipesight_services.runtime.metrics import serve_metrics
        from pipesight_services.survey.tables import CodeTables

        listener = partial(Listener, host=host, tls_cert=tls_cert, tls_key=tls_key, behind_proxy=behind_proxy)
        gateway = worker = None
        if context.info_name != "worker":
            gateway = GatewayRole(listener(_GATEWAY_PORT if port is None else port), listener(http_port))
        if context.info_name != "gateway":
            # Health takes no token, so it may be plain on any address.
            health = None if gateway or port is None else listener(port, behind_proxy=True)
            worker = WorkerRole(worker_id, jobs, lease_seconds, drain_seconds, webhooks, health)
        if retention_days is not None and not retention_days > 0:
            raise SettingsError("--retention-days must be above 0; leave it out to keep videos for ever")
        limits = Limits(
            max_upload_bytes,
            max_queued_jobs,
            max_open_streams,
            upload_idle_hours,
            reserve_bytes,
            max_analysis_hours,
            retention_days,
        )
        opened, tables = Bundle.open(bundle), CodeTables.load(code_tables)
        remote = RemoteServices(features, localizer, detector, triton, service_secret, service_ca_file)
        pipeline = partial(open_pipeline, opened, backend, precision, remote, decoder)
        serve_metrics(host, metrics_port, lambda: ready.is_set() and not stopping.is_set())
        with closing(Store(data_dir, reserve_bytes, database_url, storage_url)) as store:
            server = Server(store, limits, opened, tables, remote, pipeline, stopping)
            status = server.run(gateway, worker, ready)
        leave_soon(status)
        raise typer.Exit(status)


@app.command()
def migrate(data_dir: options.DataDir = options.DEFAULT_DATA_DIR, database_url: DatabaseUrl = None) -> None:
    """Bring the database's schema up to date, as every server also does when it starts."""
    with command("server"):
        from pipesight_services.gateway.store.store import open_database

        open_database(data_dir, database_url).close()
        say("the database is up to date")


app.command()(serve_models.features)
app.command()(serve_models.localizer)
app.command()(serve_models.detector)
