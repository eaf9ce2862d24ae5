"""Signed notices of finished inspections, for the addresses that the operator configured."""

from __future__ import annotations

import base64
import hashlib
import http.client
import json
import logging
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import tomllib
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, SecretStr, ValidationError, field_validator
from standardwebhooks import Webhook

from pipesight_services.errors import SettingsError
from pipesight_services.gateway.messages import timestamp
from pipesight_services.gateway.store.records import Job, name_of
from pipesight_services.gateway.store.tokens import PROJECT_PATTERN

RETRY_SECONDS = (1, 5, 30, 120, 600, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, 12 * 3600)
_TIMEOUT_SECONDS = 15
_LEAST_SECRET_BYTES = 24
_log = logging.getLogger(__name__)


class Receiver(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    project: str = Field("default", pattern=f"^{PROJECT_PATTERN}$")
    url: HttpUrl
    secret: SecretStr

    @field_validator("secret")
    @classmethod
    def _check_secret(cls, secret: SecretStr) -> SecretStr:
        key = secret.get_secret_value().removeprefix("whsec_")
        if len(base64.b64decode(key, validate=True)) < _LEAST_SECRET_BYTES:
            raise ValueError(f"it must be the base64 of at least {_LEAST_SECRET_BYTES} random bytes")
        return secret

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: HttpUrl) -> HttpUrl:
        if url.username or url.password:
            raise ValueError("it cannot hold a user or password; the signature identifies the sender")
        return url

    @property
    def key(self) -> str:
        """Names the receiver in the queue and the log, since a URL may hold a secret."""
        return hashlib.sha256(f"{self.project} {self.url}".encode()).hexdigest()[:12]

    def notify(self, job: Job) -> bool:
        """Tries once, and returns whether the receiver took it."""
        body, now, event_id = _event(job), datetime.now(timezone.utc), f"msg_{job.id}"
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(self.secret.get_secret_value()).sign(event_id, now, body),
        }
        # http.client follows no redirect and uses no proxy, so nothing goes to any other address.
        connect = http.client.HTTPSConnection if self.url.scheme == "https" else http.client.HTTPConnection
        target = f"{self.url.path}?{self.url.query}" if self.url.query else str(self.url.path)
        try:
            with closing(connect(f"{self.url.host}:{self.url.port}", timeout=_TIMEOUT_SECONDS)) as connection:
                connection.request("POST", target, body.encode(), headers)
                if 200 <= (status := connection.getresponse().status) < 300:
                    return True
                cause = f"status {status}"
        except (OSError, http.client.HTTPException) as error:
            cause = repr(error)
        _log.warning("the webhook for %s to %s failed: %s", name_of(job.inspection_id), self.url.host, cause)
        return False


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    webhook: list[Receiver] = []


def read_receivers(file: Path) -> list[Receiver]:
    try:
        return _File.model_validate(tomllib.loads(file.read_text(encoding="utf-8"))).webhook
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingsError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise SettingsError(f"{file} is not TOML: {error}") from error


def _event(job: Job) -> str:
    data = {
        "name": name_of(job.inspection_id),
        "project": job.project,
        "run": job.run,
        "state": f"INSPECTION_STATE_{job.state}",
    }
    time = timestamp(job.create_time).ToJsonString()
    return json.dumps({"type": f"inspection.{job.state.lower()}", "timestamp": time, "data": data})
