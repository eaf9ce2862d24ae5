"""Reaching the configured bucket, and naming what is in it."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from pipesight_services.errors import NotFoundError, RequestError, SettingsError, UnavailableError

# With none of these, the client would ask a cloud's metadata address on its own.
_CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_METADATA_ENDPOINT",
)
_ENDPOINTS = ("AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
_MOST_KEY_BYTES = 1024
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Location:
    """The server's own files and its users' videos lie side by side under the prefix, and never mix."""

    bucket: str
    prefix: str
    """Empty, or ending in a slash."""

    @classmethod
    def parse(cls, url: str) -> "Location":
        parts = re.fullmatch(r"s3://([A-Za-z0-9._-]+)((?:/[\w.=-]+)*)/?", url.strip())
        if not parts or {".", ".."} & set(parts[2].split("/")):  # Not quoted: it may hold a key.
            raise SettingsError(
                "--storage-url must have the form s3://BUCKET/PREFIX; keys go in the AWS_* variables"
            )
        return cls(parts[1], f"{parts[2]}/".lstrip("/"))

    def own_key(self, key: str) -> str:
        return f"{self.prefix}inspections/{key}"

    def users_key(self, project: str, uri: str) -> str:
        """The key is taken letter for letter, as `aws s3 ls` prints it."""
        allowed = f"s3://{self.bucket}/{self.prefix}projects/{project}/"
        if not uri.startswith(allowed):
            raise RequestError(f"inspection.upload.uri must begin with {allowed}")
        key = uri.removeprefix(f"s3://{self.bucket}/")
        # Some stores keep objects as files, and would follow a dotted part out of the project.
        parts = set(re.split(r"[/\\]", key))
        if (
            parts & {"", ".", ".."}
            or re.search(r"[\x00-\x1f\x7f]", key)
            or len(key.encode()) > _MOST_KEY_BYTES
        ):
            raise RequestError(
                "inspection.upload.uri must name one object, with no empty, '.' or '..' part and no control"
                f" character, in {_MOST_KEY_BYTES} bytes"
            )
        return key


def open_bucket(location: Location) -> S3Store:
    if not any(map(os.environ.get, _CREDENTIALS)):
        raise SettingsError(
            "--storage-url needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,"
            " or for an EC2 instance's role AWS_METADATA_ENDPOINT"
        )
    endpoints = [os.environ.get(name, "") for name in _ENDPOINTS]
    if not all(re.fullmatch(r"(https?://[^@\s]+)?", one) for one in endpoints):
        raise SettingsError("AWS_ENDPOINT_URL must have the form https://HOST:PORT, with no user or password")
    try:
        store = S3Store(
            location.bucket,
            client_options={"allow_http": any(one.startswith("http://") for one in endpoints)},
            # Callers and jobs try again for far longer, and can say what they wait for.
            retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=15)},
        )
        store.list_with_delimiter(location.own_key("none"))
    except (BaseError, OSError) as error:
        raise SettingsError(f"the bucket {location.bucket} cannot be used: {_cause(error)}") from None
    return store


@contextmanager
def explained(key: str) -> Iterator[None]:
    """Refused credentials are an outage too: no video is to blame, and the operator can mend it."""
    try:
        yield
    except FileNotFoundError as error:
        raise NotFoundError(f"the bucket has no file {key.rpartition('/')[2]}") from error
    except BaseError as error:
        _log.warning("the bucket is unavailable: %s", _cause(error))
        raise UnavailableError("the bucket is unavailable") from None


def _cause(error: Exception) -> str:
    return " ".join(str(error).partition("\n\nDebug source")[0].split())[:600]
