"""The page and its calls. They have no login, so they answer this machine alone, and no other web site."""

import json
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from pipesight.channel import is_loopback
from pipesight_services.edge.agent import Agent
from pipesight_services.edge.details import checked_details
from pipesight_services.edge.pictures import jpeg_of
from pipesight_services.edge.status import status_of
from pipesight_services.errors import PipesightError, StateError
from pipesight_services.video.pictures import Converter

_FILES = {"/": "text/html", "/page.css": "text/css", "/page.js": "text/javascript"}
_WIDEST = 960
_MOST_BODY_BYTES = 16 << 10
_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


def page_app(agent: Agent) -> Starlette:
    def file(request: Request) -> Response:
        path = request.scope["path"]
        return Response(
            (files(__package__) / (path[1:] or "page.html")).read_bytes(), media_type=_FILES[path]
        )

    def status(request: Request) -> Response:
        return JSONResponse(status_of(agent))

    def picture(request: Request) -> Response:
        if (latest := agent.pictures.latest) is None:
            raise HTTPException(404, "there is no picture yet")
        width = min(latest.frame.width, _WIDEST)
        size = (width, max(latest.frame.height * width // latest.frame.width, 1))
        return Response(jpeg_of(latest, size, Converter()), media_type="image/jpeg")

    def thumbnail(request: Request) -> Response:
        for alert in list(agent.lookout.alerts):
            if alert.number == request.path_params["number"]:
                return Response(alert.thumbnail, media_type="image/jpeg")
        raise HTTPException(404, "there is no such alert")

    def control(act: Callable[[dict[str, Any]], object]) -> Callable[[Request], Response]:
        def call(request: Request) -> Response:
            act(checked_details(request.state.fields))
            return status(request)

        return call

    def end(details: dict[str, Any]) -> None:
        agent.recorder.describe(details)
        agent.recorder.end()

    controls = {"start": agent.recorder.start, "describe": agent.recorder.describe, "end": end}
    return Starlette(
        routes=[
            *(Route(path, _guarded(file)) for path in _FILES),
            Route("/status", _guarded(status)),
            Route("/picture.jpg", _guarded(picture)),
            Route("/alerts/{number:int}.jpg", _guarded(thumbnail)),
            *(
                Route(f"/survey/{name}", _guarded(control(act)), methods=["POST"])
                for name, act in controls.items()
            ),
        ]
    )


def _guarded(handle: Callable[[Request], Response]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            _refuse_other_sites(request)
            if request.method == "POST":
                request.state.fields = await _read_fields(request)
            response = await run_in_threadpool(handle, request)
        except HTTPException as error:
            response = JSONResponse({"error": error.detail}, error.status_code)
        except PipesightError as error:
            response = JSONResponse({"error": str(error)}, 409 if isinstance(error, StateError) else 400)
        except OSError as error:
            response = JSONResponse({"error": f"the spool cannot be written: {error.strerror}"}, 507)
        response.headers.update(_HEADERS)
        return response

    return endpoint


def _refuse_other_sites(request: Request) -> None:
    """A site can point its own name at 127.0.0.1, and can post to any address. The browser tells of both."""
    host = request.headers.get("host", "")
    if not (is_loopback(host) or is_loopback(host.rpartition(":")[0])):
        raise HTTPException(403, "this page answers only as localhost")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise HTTPException(403, "this page takes no calls from other sites")


async def _read_fields(request: Request) -> object:
    # No form can send this type, and a script can only with the leave of this server.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "the body must be application/json")
    if int(request.headers.get("content-length", _MOST_BODY_BYTES + 1)) > _MOST_BODY_BYTES:
        raise HTTPException(413, f"the body must state its length, of at most {_MOST_BODY_BYTES} bytes")
    try:
        return json.loads(await request.body())
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, "the body is not JSON") from error
