"""The connection to the database, which is migrated as it is opened."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from filelock import FileLock

from pipesight_services.errors import DiskFullError, SettingsError, UnavailableError

_CONNECTIONS = 8
# FULL makes each commit survive a power cut. secure_delete leaves nothing of a deleted inspection.
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def sqlite_engine(file: Path) -> sa.Engine:
    file.touch(mode=0o600)  # SQLite gives its side files the same mode.
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": 30},
        pool_size=_CONNECTIONS,
        max_overflow=0,
        hide_parameters=True,  # Or a logged error would quote customers' text.
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    # All are opened now, so that a server's open files do not grow with its load.
    for connection in [engine.connect() for _ in range(_CONNECTIONS)]:
        connection.close()
    return engine


class Database:
    def __init__(self, file: Path) -> None:
        # SQLite takes one writer at a time. The others wait here, where they keep no reader waiting.
        self._writer = threading.Lock()
        try:
            with FileLock(file.with_suffix(".lock")):
                self._engine = sqlite_engine(file)
                with self.writing() as connection:
                    _migrate(connection)
        except alembic.util.CommandError as error:
            raise SettingsError(f"{file} was written by a newer Pipesight: {error}") from error
        except sa.exc.DatabaseError as error:
            raise SettingsError(f"{file} cannot be used: {error.orig}") from error

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with _domain_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction."""
        with self._writer, _domain_errors(), self._engine.begin() as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()


def _migrate(connection: sa.Connection) -> None:
    connection.exec_driver_sql("BEGIN IMMEDIATE")  # The driver would commit each table by itself.
    config = alembic.config.Config(attributes={"connection": connection})
    config.set_main_option("script_location", f"{__package__}:migrations")
    alembic.command.upgrade(config, "head")


@contextmanager
def _domain_errors() -> Iterator[None]:
    try:
        yield
    except sa.exc.OperationalError as error:
        if getattr(error.orig, "sqlite_errorname", None) == "SQLITE_FULL":
            raise DiskFullError("the server's disk is full") from error
        raise UnavailableError(f"the database is unavailable: {error.orig}") from error
    except sa.exc.TimeoutError as error:
        raise UnavailableError("the database is too busy") from error
