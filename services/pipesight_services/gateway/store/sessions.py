"""Browsers' sessions. Each stands for a token, and ends with it. Only hashes are kept."""

import secrets

from pipesight_services.errors import TokenError
from pipesight_services.gateway.store.database import Database
from pipesight_services.gateway.store.tables import now, sessions, tokens
from pipesight_services.gateway.store.tokens import Token, secret_hash

SESSION_SECONDS = 12 * 3600


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, token: Token) -> str:
        """Returns the secret for the browser's cookie."""
        secret, end = secrets.token_hex(32), now() + SESSION_SECONDS * 1_000_000
        with self._database.writing() as connection:
            connection.execute(sessions.delete().where(sessions.c.expire_time <= now()))
            connection.execute(
                sessions.insert().values(sha256=secret_hash(secret), token_id=token.id, expire_time=end)
            )
        return secret

    def authenticate(self, secret: str) -> Token:
        query = (
            tokens.select()
            .join(sessions)
            .where(sessions.c.sha256 == secret_hash(secret), sessions.c.expire_time > now())
            .where(tokens.c.revoke_time.is_(None))
        )
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise TokenError("the session has ended: sign in again")
        return Token(*row)

    def end(self, secret: str) -> None:
        with self._database.writing() as connection:
            connection.execute(sessions.delete().where(sessions.c.sha256 == secret_hash(secret)))
