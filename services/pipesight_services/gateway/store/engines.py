"""SQLAlchemy engines for the two databases. No error from here quotes a URL, which may hold a password."""

import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from pipesight_services.errors import SettingsError

_CONNECTIONS = 8
# FULL makes each commit survive a power cut. secure_delete leaves nothing of a deleted inspection.
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
# Without them, a server that vanishes in a failover is waited for as long as TCP likes. The URL may differ.
_LIBPQ_DEFAULTS = {
    "application_name": "pipesight",
    "connect_timeout": "10",
    "keepalives_idle": "15",
    "tcp_user_timeout": "30000",
}


def sqlite_engine(file: Path) -> sa.Engine:
    file.touch(mode=0o600)  # SQLite gives its side files the same mode.
    engine = _engine(sa.URL.create("sqlite", database=str(file)), connect_args={"timeout": 30})

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    # All are opened now, so that a server's open files do not grow with its load.
    for connection in [engine.connect() for _ in range(_CONNECTIONS)]:
        connection.close()
    return engine


def postgresql_engine(text: str) -> sa.Engine:
    url = _parsed(text).set(drivername="postgresql+psycopg")
    engine = _engine(url.set(query={**_LIBPQ_DEFAULTS, **url.query}), pool_pre_ping=True)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # A process that freezes inside a transaction must not keep its locks from its successor.
        connection.execute("SET idle_in_transaction_session_timeout = '20s'")
        connection.commit()

    return engine


def _engine(url: sa.URL, **settings: Any) -> sa.Engine:
    # Without hide_parameters, a logged error would quote customers' text.
    return sa.create_engine(url, pool_size=_CONNECTIONS, max_overflow=0, hide_parameters=True, **settings)


def _parsed(text: str) -> sa.URL:
    try:
        url = sa.make_url(text.strip())
        # After a bare "@" in a password, the rest of it would be taken for a host, and named in errors.
        if url.get_backend_name() in ("postgres", "postgresql") and text.count("@") <= 1:
            return url
    except (sa.exc.ArgumentError, ValueError):
        pass
    raise SettingsError(
        "--database-url must have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
        " with %40 for any @ in the user or password"
    )
