"""`pipesight edge`."""

from __future__ import annotations

import logging
import platform
import sys
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from pipesight_cli import edge_controls, options
from pipesight_cli.edge_controls import SpoolDir
from pipesight_cli.options import option
from pipesight_cli.pipe_options import stated
from pipesight_cli.serve_options import LogFormatOption, MetricsPort
from pipesight_cli.terminal import command, plain
from pipesight_services.edge.names import DEFAULT_PAGE_PORT, check_node
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.limits import Limits
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.runtime.logs import LogFormat, start_logging
from pipesight_services.runtime.process import leave_soon, stop_signal

if TYPE_CHECKING:
    from pipesight_services.edge.lookout import Alert


class _RunByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if args and args[0] in self.commands else ["run", *args])


class Place(str, Enum):
    LOCAL = "local"
    SERVER = "server"


app = typer.Typer(
    cls=_RunByDefault, help="Watch a crawler's camera, warn its operator, and forward each survey."
)
Node = Annotated[str | None, option("--node", "This node's name; by default the host's.")]


# Extra arguments are refused below, since Typer would print them, and one may hold a password.
@app.command(context_settings={"allow_extra_args": True})
def run(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(help="rtsp://..., /dev/video0, or a file to play live.", envvar="PIPESIGHT_SOURCE"),
    ],
    server: Annotated[
        str | None,
        option("--server", "The gateway to deliver to, with PIPESIGHT_TOKEN.", metavar="HOST:PORT"),
    ] = None,
    data_dir: SpoolDir = options.DEFAULT_DATA_DIR,
    ca_file: options.CaFile = None,
    camera_ca_file: Annotated[
        Path | None, option("--camera-ca-file", "Trust an rtsps:// camera's certificate by this PEM file.")
    ] = None,
    node: Node = None,
    detect: Annotated[Place, option("--detect", "Where live detection runs.")] = Place.LOCAL,
    alert_confidence: Annotated[
        float | None,
        option("--alert-confidence", "The least for an alert; by default the bundle's.", min=0.01, max=1),
    ] = None,
    distance_unit: edge_controls.DistanceUnit = None,
    page_port: Annotated[
        int | None,
        option(
            "--page-port",
            f"The page's port; by default {DEFAULT_PAGE_PORT}, or any free one.",
            min=0,
            max=65535,
        ),
    ] = None,
    reserve_bytes: Annotated[
        int, option("--reserve-bytes", "Disk space that the spool must leave free.", min=0)
    ] = Limits.reserve_bytes,
    bundle: options.BundleFolder = None,
    backend: options.Backend = BackendName.AUTO,
    precision: options.Arithmetic = Precision.FASTEST,
    triton: options.Triton = None,
    engine_cache: Annotated[
        Path | None, option("--engine-cache", "Where TensorRT's engines are kept.")
    ] = None,
    metrics_port: MetricsPort = None,
    metrics_host: Annotated[str, option("--metrics-host", "Where the metrics listen.")] = "127.0.0.1",
    log_format: LogFormatOption = LogFormat.TEXT,
) -> None:
    """Record SOURCE, warn of defects at once, and deliver each survey when the gateway can be reached.

    `run` may be left out. Beside it are `pipesight edge start`, `describe`, `end` and `status`, which
    control a running agent, and `deliver`, which only empties the spool.
    """
    with command("edge"):
        if context.args:
            raise SettingsError("give one SOURCE, in quotes if it holds spaces")
        if detect is Place.SERVER and not server:
            raise SettingsError("--detect server needs --server")
        check_node(node := node or platform.node())
        stopping = stop_signal()
        start_logging(log_format)
        from pipesight_services.edge.agent import Settings
        from pipesight_services.edge.link import Link
        from pipesight_services.edge.notices import Notices
        from pipesight_services.edge.running import run_agent
        from pipesight_services.edge.source import Source
        from pipesight_services.edge.stream_watcher import StreamWatcher
        from pipesight_services.edge.watcher import Watcher, open_local_watcher
        from pipesight_services.runtime.metrics import serve_metrics

        details = stated(distance_unit=distance_unit)
        camera = Source.parse(source, camera_ca_file)
        settings = Settings(camera, node, reserve_bytes, details, alert_confidence)
        notices = Notices()
        link = Link(server, ca_file, node, notices) if server else None
        watcher: Watcher = (
            StreamWatcher(link)
            if link and detect is Place.SERVER
            else open_local_watcher(bundle, backend, precision, triton, engine_cache)
        )
        serve_metrics(metrics_host, metrics_port)
        announce = partial(_announce, log_format=log_format)
        run_agent(settings, data_dir, page_port, watcher, link, notices, announce, stopping)
        leave_soon()


@app.command()
def deliver(
    server: options.RequiredServer,
    data_dir: SpoolDir = options.DEFAULT_DATA_DIR,
    ca_file: options.CaFile = None,
    node: Node = None,
) -> None:
    """Deliver what is in the spool, with no camera. The exit status is 1 if anything stays."""
    with command("edge"):
        check_node(node := node or platform.node())
        start_logging()
        from pipesight_services.edge.link import Link
        from pipesight_services.edge.notices import Notices
        from pipesight_services.edge.running import deliver_spool

        if not (data_dir / "spool").is_dir():
            raise SettingsError(f"{data_dir} holds no spool")
        notices = Notices()
        if not deliver_spool(data_dir, Link(server, ca_file, node, notices), notices):
            raise typer.Exit(1)


def _announce(alert: Alert, log_format: LogFormat) -> None:
    from pipesight.wording import clock

    when = "(not recording)" if alert.time is None else clock(alert.time)
    line = plain(f"ALERT {when} {alert.detection.label}, confidence {alert.detection.confidence:.2f}")
    if log_format is LogFormat.JSON:
        logging.getLogger(__name__).warning("%s", line)
        return
    with suppress(OSError):  # The page still has it if the terminal has gone.
        print(f"\a\x1b[1;33m{line}\x1b[0m" if sys.stdout.isatty() else line, flush=True)


app.command("start", help="End the present survey, and start a pipe's.")(edge_controls.control)
app.command("describe", help="Add details to the present survey.")(edge_controls.control)
app.command("end", help="End the present survey. It is then delivered.")(edge_controls.control)
app.command()(edge_controls.status)
