"""Who makes an HTTP request: the holder of a token, or a browser with a session."""

import hmac
from collections.abc import Mapping

from starlette.requests import cookie_parser

from pipesight_services.errors import TokenError
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.runtime.interceptor import bearer_token

COOKIE = "pipesight_session"
CSRF_HEADER = "x-csrf-token"


def session_secret(headers: Mapping[str, str]) -> str:
    return cookie_parser(headers.get("cookie", "")).get(COOKIE, "")


def csrf_token(secret: str) -> str:
    """Only a page of this origin can read it, and any gateway can check it."""
    return hmac.new(secret.encode(), b"csrf", "sha256").hexdigest()


def admit_over_http(api: Api, path: str, verb: str, headers: Mapping[str, str]) -> Token:
    """`path` is the method's."""
    if "authorization" in headers or not (secret := session_secret(headers)):
        return api.admit(path, bearer_token(headers.get("authorization")))
    sent = headers.get(CSRF_HEADER, "").encode()
    if verb not in ("GET", "HEAD") and not hmac.compare_digest(sent, csrf_token(secret).encode()):
        raise TokenError(f"a session's request needs its {CSRF_HEADER} header")
    return api.allow(path, api.sessions.authenticate(secret))
