"""Options that the long-running commands share."""

from typing import Annotated

from pipesight_cli.options import option
from pipesight_services.runtime.logs import LogFormat

MetricsPort = Annotated[
    int | None,
    option("--metrics-port", "Serve /metrics, /livez and /healthz on this port.", min=0, max=65535),
]
LogFormatOption = Annotated[LogFormat, option("--log-format", "json gives one object a line.")]
DatabaseUrl = Annotated[
    str | None,
    option(
        "--database-url", "PostgreSQL, in place of SQLite in the data folder.", metavar="postgresql://..."
    ),
]
