"""Options that several commands share. Every option is also a PIPESIGHT_* variable."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from pipesight_services.inference.choices import BackendName, Precision, Sensitivity
from pipesight_services.video.hardware import DecoderName


def option(flag: str, help: str, **settings: Any) -> Any:
    variable = "PIPESIGHT_" + flag.split("/")[0].removeprefix("--").replace("-", "_").upper()
    return typer.Option(flag, help=help, envvar=variable, **settings)


def typed_flags(context: typer.Context) -> list[str]:
    """Those on the command line, as against defaults and variables."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return [
        f"--{name.replace('_', '-')}"
        for name, source in sources.items()
        if source and source.name == "COMMANDLINE"
    ]


def parse_size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"([1-9]\d*)(?:\s*x\s*([1-9]\d*))?", text.strip(), re.IGNORECASE)):
        raise typer.BadParameter(f"{text!r} is not a size such as 320x256", param_hint="--size")
    return int(sides[1]), int(sides[2] or sides[1])


BundleFolder = Annotated[Path | None, option("--bundle", "A bundle to use in place of the starter bundle.")]
Backend = Annotated[BackendName, option("--backend", "What runs the networks; auto prefers OpenVINO.")]
Arithmetic = Annotated[
    Precision, option("--precision", "fastest is bfloat16, float16 or INT8, as suits the hardware.")
]
Decoder = Annotated[DecoderName, option("--decoder", "What decodes the video. Hardware notices less damage.")]
Sensitive = Annotated[
    Sensitivity, option("--sensitivity", "high misses less, and leaves more to reject.", case_sensitive=False)
]
DEFAULT_JOBS = 2
Jobs = Annotated[int, option("--jobs", "Videos that are analysed at once.", min=1)]
Json = Annotated[bool, option("--json", "Print JSON, one line per input, in place of a table.")]
Seed = Annotated[int, option("--seed", "Seed of every random choice.", min=0)]

Host = Annotated[str, option("--host", "Where to listen. Beyond loopback it needs TLS or --behind-proxy.")]
Port = Annotated[int, option("--port", "The gRPC port; 0 takes a free one.", min=0, max=65535)]
TlsCert = Annotated[Path | None, option("--tls-cert", "The server's certificate chain, as PEM.")]
TlsKey = Annotated[Path | None, option("--tls-key", "The certificate's private key, as PEM.")]
BehindProxy = Annotated[bool, option("--behind-proxy", "State that a proxy in front of the server ends TLS.")]
Triton = Annotated[str | None, option("--triton", "Run the networks on this Triton.", metavar="HOST:PORT")]
ServiceSecret = Annotated[
    str | None, option("--service-secret", "What the model services and their callers share.")
]

DEFAULT_DATA_DIR = Path("pipesight-data")
DataDir = Annotated[Path, option("--data-dir", "The server's database, videos and results.")]
Server = Annotated[
    str | None, option("--server", "Work on this server, with PIPESIGHT_TOKEN.", metavar="HOST:PORT")
]
RequiredServer = Annotated[
    str, option("--server", "The server. The token is PIPESIGHT_TOKEN.", metavar="HOST:PORT")
]
CaFile = Annotated[Path | None, option("--ca-file", "Trust the server's TLS certificate by this PEM file.")]
