"""The limits that an operator can set. Imports nothing heavy, so that `--help` can show them."""

from dataclasses import dataclass

LEASE_SECONDS = 30.0
"""How long a process may be silent before another takes over its work."""


@dataclass(frozen=True)
class Limits:
    upload_bytes: int = 64 << 30
    queued_jobs: int = 10_000
    """Unfinished inspections in one project."""
    open_streams: int = 256
    upload_idle_hours: float = 7 * 24
    reserve_bytes: int = 256 << 20
    analysis_hours: float = 12.0
    retention_days: float | None = None
