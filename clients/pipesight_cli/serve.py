"""`pipesight serve`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pipesight_cli import options, serve_models
from pipesight_cli.options import option
from pipesight_cli.terminal import command
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.limits import Limits
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.runtime.process import DRAIN_SECONDS, leave_soon, start_logging, stop_signal

app = typer.Typer()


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
    port: options.Port = 50051,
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
        str, option("--worker-id", "A worker's name, the same after each restart.")
    ] = "main",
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
    reserve_bytes: Annotated[
        int, option("--reserve-bytes", "Disk space that uploads must leave free.", min=0)
    ] = Limits.reserve_bytes,
    bundle: options.BundleFolder = None,
    backend: options.Backend = BackendName.AUTO,
    precision: options.Arithmetic = Precision.FASTEST,
    features: Annotated[str | None, _service("features")] = None,
    localizer: Annotated[str | None, _service("localizer")] = None,
    detector: Annotated[str | None, _service("detector")] = None,
    triton: options.Triton = None,
    service_secret: options.ServiceSecret = None,
) -> None:
    """Run the inspection server: everything in one process, or only the part that is named."""
    with command("triton" if triton else "server"):
        if context.invoked_subcommand:
            if early := options.typed_flags(context):
                raise SettingsError(f"put {early[0]} after `{context.invoked_subcommand}`")
            return
        stopping = stop_signal()
        start_logging()
        from pipesight_services.gateway.server import GatewayRole, WorkerRole, run_server
        from pipesight_services.inference.bundle import Bundle
        from pipesight_services.inspection.topology import RemoteServices, open_pipeline
        from pipesight_services.runtime.listener import Listener

        listener = partial(Listener, host=host, tls_cert=tls_cert, tls_key=tls_key, behind_proxy=behind_proxy)
        gateway = None if context.info_name == "worker" else GatewayRole(listener(port), listener(http_port))
        worker = (
            None if context.info_name == "gateway" else WorkerRole(worker_id, jobs, drain_seconds, webhooks)
        )
        limits = Limits(max_upload_bytes, max_queued_jobs, max_open_streams, upload_idle_hours, reserve_bytes)
        opened = Bundle.open(bundle)
        remote = RemoteServices(features, localizer, detector, triton, service_secret)
        pipeline = partial(open_pipeline, opened, backend, precision, remote)
        run_server(data_dir, limits, opened, pipeline, gateway, worker, stopping)
        leave_soon()


app.command()(serve_models.features)
app.command()(serve_models.localizer)
app.command()(serve_models.detector)
