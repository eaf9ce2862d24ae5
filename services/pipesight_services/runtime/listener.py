"""Where a server listens, and how its traffic is protected."""

import ssl
from dataclasses import dataclass
from pathlib import Path

from pipesight.channel import is_loopback
from pipesight_services.errors import SettingsError


@dataclass(frozen=True)
class Listener:
    """Port 0 takes any free one. Plaintext beyond loopback needs `behind_proxy`."""

    port: int
    host: str = "127.0.0.1"
    tls_cert: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False

    def __post_init__(self) -> None:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise SettingsError("--tls-cert and --tls-key must be given together")
        if not (self.tls_cert or self.behind_proxy or is_loopback(self.host)):
            raise SettingsError(
                f"listening on {self.host} would send tokens in the clear: give --tls-cert and --tls-key,"
                " or --behind-proxy if a proxy in front of this server ends TLS"
            )
        if self.tls_cert:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.tls_cert, self.tls_key, "")
            except OSError as error:
                raise SettingsError(
                    f"{self.tls_cert} and {self.tls_key} are not a PEM certificate and its key:"
                    f" {error.strerror}"
                ) from error

    def address(self, port: int) -> str:
        host = self.host.strip("[]")
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
