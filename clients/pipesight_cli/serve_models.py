"""`pipesight serve features`, `localizer` and `detector`."""

import threading
from collections.abc import Callable
from typing import Annotated

from pipesight_cli import options
from pipesight_cli.serve_options import LogFormatOption, MetricsPort
from pipesight_cli.terminal import command
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.runtime.logs import LogFormat, start_logging
from pipesight_services.runtime.process import leave_soon, stop_signal


def _service_command(stage: str, default_port: int, purpose: str) -> Callable[..., None]:
    def serve(
        port: options.Port = default_port,
        host: options.Host = "127.0.0.1",
        tls_cert: options.TlsCert = None,
        tls_key: options.TlsKey = None,
        behind_proxy: options.BehindProxy = False,
        service_secret: options.ServiceSecret = None,
        max_calls: Annotated[
            int, options.option("--max-calls", "Calls at once; one more gets RESOURCE_EXHAUSTED.", min=1)
        ] = 32,
        bundle: options.BundleFolder = None,
        triton: options.Triton = None,
        backend: options.Backend = BackendName.AUTO,
        precision: options.Arithmetic = Precision.FASTEST,
        metrics_port: MetricsPort = None,
        log_format: LogFormatOption = LogFormat.TEXT,
    ) -> None:
        with command("triton" if triton else "server"):
            stopping = stop_signal()  # First: a container's first process ignores unhandled signals.
            start_logging(log_format)
            from pipesight_services.inference.backend import open_backend
            from pipesight_services.inference.bundle import Bundle
            from pipesight_services.model_services.hosting import run_until_stopped, serving_stage
            from pipesight_services.model_services.readiness import triton_probe
            from pipesight_services.runtime.listener import Listener
            from pipesight_services.runtime.metrics import note_bundle, serve_metrics

            listener = Listener(port, host, tls_cert, tls_key, behind_proxy)
            opened = Bundle.open(bundle)
            ready = threading.Event()
            serve_metrics(host, metrics_port, ready.is_set)
            note_bundle(opened)
            networks = open_backend(opened, backend, precision, triton)
            probe = triton_probe(opened, triton) if triton else None
            serving = serving_stage(
                stage, opened, networks, listener, service_secret, max_calls, probe, ready
            )
            run_until_stopped(stage, serving, stopping)
            leave_soon()

    serve.__name__, serve.__doc__ = stage, f"Run the {stage} service alone: it {purpose}."
    return serve


features = _service_command("features", 50061, "describes each step of a video")
localizer = _service_command("localizer", 50062, "says when a video shows a defect")
detector = _service_command("detector", 50063, "says what a picture shows, and where")
