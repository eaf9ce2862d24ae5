"""gRPC channels: plaintext to loopback, TLS elsewhere."""

import ipaddress
import os
import re
from pathlib import Path

import grpc

MAX_MESSAGE_BYTES = 64 << 20
MAX_STILL_BYTES = 63 << 20

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # gRPC's own back-off grows to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Shared, a new channel would take over the back-off of any other to its address.
    ("grpc.use_local_subchannel_pool", 1),
    # Without pings, a call on a link that has silently died waits for ever.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.lb_policy_name", "round_robin"),
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def host_of(address: str) -> str:
    """Raises ValueError unless the address is HOST:PORT."""
    parts = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", address)
    if not parts or not 0 < int(parts[2]) < 1 << 16:
        raise ValueError(f"{address!r} is not an address of the form HOST:PORT")
    return parts[1]


def open_channel(address: str, ca_file: Path | None = None) -> grpc.Channel:
    """`ca_file` replaces the usual certificate authorities, and asks for TLS even on loopback."""
    local = is_loopback(host_of(address))
    # A proxy from the environment must not see a plaintext token.
    options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not local)))
    target = f"dns:///{address}"  # Without the scheme, a host named `unix` would be taken for one.
    if local and ca_file is None:
        return grpc.insecure_channel(target, options)
    authorities = ca_file.read_bytes() if ca_file else None
    if authorities is not None and b"CERTIFICATE-----" not in authorities:
        raise ValueError(f"{ca_file} holds no PEM certificate")
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(authorities), options)


def token_from_environment(given: str | None = None) -> str:
    """`given`, or else PIPESIGHT_TOKEN. Raises ValueError for what could not travel in a header."""
    token = (given or os.environ.get("PIPESIGHT_TOKEN", "")).strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise ValueError("the token holds characters that no token has")
    return token


def bearer(token: str | None) -> tuple[tuple[str, str], ...]:
    """The metadata that presents a token or a service's secret."""
    return (("authorization", f"Bearer {token}"),) if token else ()
