"""Claims that lapse unless they are renewed. They go by the database's clock, which all machines share."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from pipesight_services.errors import UnavailableError
from pipesight_services.gateway.limits import LEASE_SECONDS
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.tables import leases
from pipesight_services.runtime.repeating import repeating

RENEWALS = 6
"""In one lease, so that a few may be late or lost."""
_NOW = {
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS BIGINT)",
    "sqlite": "CAST((julianday('now') - 2440587.5) * 86400000000 AS BIGINT)",
}


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, name: str, holder: str, seconds: float) -> bool:
        """Or renews it. False if another has it."""
        with self._database.writing() as connection:
            now = _now(connection)
            claim = {"holder": holder, "expire_time": now + int(seconds * 1e6)}
            dialect = postgresql if connection.dialect.name == "postgresql" else sqlite
            free = (leases.c.holder == holder) | (leases.c.expire_time < now)
            insert = dialect.insert(leases).values(name=name, **claim)
            change = insert.on_conflict_do_update(index_elements=["name"], set_=claim, where=free)
            return connection.execute(change.returning(leases.c.name)).first() is not None

    def release(self, name: str, holder: str) -> None:
        with suppress(UnavailableError), self._database.writing() as connection:  # It lapses anyway.
            connection.execute(leases.delete().where(leases.c.name == name, leases.c.holder == holder))

    def holders(self, prefix: str) -> set[str]:
        with self._database.reading() as connection:
            live = (leases.c.name.startswith(prefix), leases.c.expire_time >= _now(connection))
            return set(connection.scalars(sa.select(leases.c.holder).where(*live)))

    def forget_lapsed(self) -> None:
        with self._database.writing() as connection:
            connection.execute(leases.delete().where(leases.c.expire_time < _now(connection)))

    @contextmanager
    def holding(self, name: str, busy: str = "another server is working on it") -> Iterator[None]:
        """It saves work from being done twice, but a frozen holder loses it: the work must bear that."""
        holder = uuid.uuid4().hex

        def renew_lease() -> bool:
            return self.take(name, holder, LEASE_SECONDS)

        if not renew_lease():
            raise UnavailableError(busy)
        try:
            with repeating(renew_lease, LEASE_SECONDS / RENEWALS, at_once=False):
                yield
        finally:
            self.release(name, holder)


def _now(connection: sa.Connection) -> sa.ColumnElement[int]:
    return sa.literal_column(_NOW[connection.dialect.name], sa.BigInteger)
