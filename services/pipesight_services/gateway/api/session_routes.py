"""Signing in and out. A browser trades a token for a cookie that no script can read."""

from contextlib import suppress
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from pipesight_services.errors import TokenError
from pipesight_services.gateway.api.credentials import COOKIE, admit_over_http, csrf_token, session_secret
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.refusals import refusal
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.runtime.interceptor import bearer_token

_PATH = "/v1/session"


def session_routes(api: Api) -> list[Route]:
    def session(request: Request) -> Response:
        try:
            return {"POST": _begin, "DELETE": _end}.get(request.method, _describe)(api, request)
        except Exception as error:
            return refusal(error)

    return [Route(_PATH, session, methods=["GET", "POST", "DELETE"])]


def session_token(api: Api, request: Request) -> Token | None:
    with suppress(TokenError):
        if secret := session_secret(request.headers):
            return api.sessions.authenticate(secret)
    return None


def _begin(api: Api, request: Request) -> Response:
    # No other site's page can set this header, so none can sign a browser in to a project of its choosing.
    token = api.admit(_PATH, bearer_token(request.headers.get("authorization")))
    token.require(Scope.READ)
    api.sessions.end(session_secret(request.headers))
    response = _answer(token, secret := api.sessions.begin(token))
    response.set_cookie(COOKIE, secret, **_attributes(request))
    return response


def _describe(api: Api, request: Request) -> Response:
    return _answer(session_token(api, request), session_secret(request.headers))


def _end(api: Api, request: Request) -> Response:
    admit_over_http(api, _PATH, request.method, request.headers)
    api.sessions.end(session_secret(request.headers))
    response = _answer(None, "")
    response.delete_cookie(COOKIE, **_attributes(request))
    return response


def _answer(token: Token | None, secret: str) -> Response:
    fields = token and {
        "project": token.project,
        "label": token.label,
        "may_write": token.allows(Scope.WRITE),
        "csrf_token": csrf_token(secret),
    }
    return JSONResponse(fields or {}, headers={"cache-control": "no-store"})


def _attributes(request: Request) -> dict[str, Any]:
    # Behind a proxy that ends TLS, the browser's own word for where it is tells most surely.
    secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    return {"httponly": True, "samesite": "strict", "secure": secure}
