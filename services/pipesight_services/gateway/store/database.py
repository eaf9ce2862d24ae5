"""The connection to the database, which is migrated as it is opened."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy as sa
from filelock import FileLock

from pipesight_services.errors import DiskFullError, RequestError, SettingsError, UnavailableError
from pipesight_services.gateway.store.engines import postgresql_engine, sqlite_engine

_MIGRATION_LOCK = 0x70_69_70_65  # Any number that nothing else in the database uses.
_POSTGRESQL_DISK_FULL = "53100"
_log = logging.getLogger(__name__)


class Database:
    def __init__(self, location: Path | str) -> None:
        """A SQLite file, or the URL of a PostgreSQL database. Any number of processes may open it at once."""
        self.location = location
        self._down = False
        self._writer: AbstractContextManager[object] = nullcontext()
        name = location if isinstance(location, Path) else "the database"
        try:
            if isinstance(location, Path):
                # SQLite takes one writer at a time. The others wait here, where they keep no reader waiting.
                self._writer = threading.Lock()
                with FileLock(location.with_suffix(".lock")):
                    self._engine = sqlite_engine(location)
                    self._migrate("BEGIN IMMEDIATE")  # The driver would commit each table by itself.
            else:
                self._engine = postgresql_engine(location)
                self._migrate(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        except alembic.util.CommandError as error:
            raise SettingsError(f"{name} was written by a newer Pipesight: {error}") from error
        except sa.exc.DBAPIError as error:
            raise SettingsError(f"{name} cannot be used: {_first_line(error)}") from error

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        with self._domain_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """One transaction. On PostgreSQL others run beside it, so a change must be conditional."""
        with self._writer, self._domain_errors(), self._engine.begin() as connection:
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self, lock: str) -> None:
        with self._engine.begin() as connection:
            config = alembic.config.Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__package__}:migrations")
            connection.exec_driver_sql(lock)
            if connection.dialect.name == "postgresql":  # Alembic reads its scripts in this transaction.
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '5min'")
            alembic.command.upgrade(config, "head")

    @contextmanager
    def _domain_errors(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DataError as error:
            raise RequestError("the request holds a NUL character, or a number out of range") from error
        except sa.exc.DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", None)
            if code in ("SQLITE_FULL", _POSTGRESQL_DISK_FULL):
                raise DiskFullError("the server's disk is full") from error
            # A primary that has just become a standby refuses writes with an InternalError.
            outages = (sa.exc.OperationalError, sa.exc.InternalError)
            if not (isinstance(error, outages) or error.connection_invalidated):
                raise
            if not self._down:  # Hosts and users' names are for the operator, not for callers.
                _log.warning("the database is unavailable: %s", _first_line(error))
            self._down = True
            raise UnavailableError("the database is unavailable") from error
        except sa.exc.TimeoutError as error:
            raise UnavailableError("the database is too busy") from error
        self._down = False


def _first_line(error: sa.exc.DBAPIError) -> str:
    return str(error.orig).partition("\n")[0]
