"""Access tokens. Only their hashes are kept, and each call looks its token up afresh."""

from __future__ import annotations

import hashlib
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from pipesight_services.errors import NotFoundError, RequestError, ScopeError, TokenError
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.tables import now, tokens

PROJECT_PATTERN = r"[a-z0-9][a-z0-9_-]{0,62}"
_PREFIX = "pst"
_LIVE = sa.select(tokens).where(tokens.c.sha256 == sa.bindparam("hash"), tokens.c.revoke_time.is_(None))


@dataclass(frozen=True)
class Token:
    """All that is known of a token. Its `id` is no secret."""

    id: str
    sha256: str
    project: str
    scopes: str
    label: str
    create_time: int
    revoke_time: int | None

    def allows(self, scope: Scope) -> bool:
        return not {scope.value, Scope.ALL.value}.isdisjoint(self.scopes.split(","))

    def require(self, *scopes: Scope) -> None:
        """Any of them will do."""
        if not any(map(self.allows, scopes)):
            raise ScopeError(f"the token lacks the scope '{scopes[0].value}'")


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, project: str, scopes: Collection[Scope], label: str = "") -> str:
        """Returns the token, which cannot be had again."""
        if not re.fullmatch(PROJECT_PATTERN, project):
            raise RequestError(f"project {project!r} must be up to 63 small letters, digits, '-' and '_'")
        token_id = secrets.token_hex(6)
        text = f"{_PREFIX}_{token_id}_{secrets.token_hex(32)}"
        names = ",".join(sorted({scope.value for scope in scopes}))
        token = Token(token_id, secret_hash(text), project, names, label, now(), None)
        with self._database.writing() as connection:
            connection.execute(tokens.insert().values(vars(token)))
        return text

    def all(self) -> list[Token]:
        with self._database.reading() as connection:
            return [Token(*row) for row in connection.execute(tokens.select().order_by(tokens.c.create_time))]

    def revoke(self, id_or_token: str) -> None:
        named = (tokens.c.id == id_or_token) | (tokens.c.sha256 == secret_hash(id_or_token))
        change = (
            tokens.update().where(named).values(revoke_time=sa.func.coalesce(tokens.c.revoke_time, now()))
        )
        with self._database.writing() as connection:
            if not connection.execute(change).rowcount:
                raise NotFoundError("no such token; `pipesight token list` shows their ids")

    def authenticate(self, text: str | None) -> Token:
        if not text:
            raise TokenError("a token is needed: set PIPESIGHT_TOKEN, or send 'authorization: Bearer TOKEN'")
        return self.require_live(secret_hash(text))

    def require_live(self, sha256: str) -> Token:
        with self._database.reading() as connection:
            row = connection.execute(_LIVE, {"hash": sha256}).first()
        if row is None:
            raise TokenError("the token is unknown or revoked")
        return Token(*row)


def secret_hash(text: str) -> str:
    # A token has 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
