"""Serves the console's files. They hold nothing of any project."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from pipesight_services.video.formats import VIDEO_SUFFIXES

_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "media", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",  # No string can then become markup, even by a mistake here.
)
_HEADERS = {
    "content-security-policy": "; ".join(_POLICY),
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def console_routes(is_signed_in: Callable[[Request], bool]) -> list[Route]:
    files = {
        file.relative_to(_STATIC).as_posix(): (file.read_bytes(), _TYPES[file.suffix])
        for file in sorted(_STATIC.rglob("*"))
        if file.suffix in _TYPES
    }
    # In their path, so that browsers keep them until an upgrade, and never mix two versions.
    version = hashlib.sha256(repr(files).encode()).hexdigest()[:12]
    preloads = "".join(
        f'<link rel="modulepreload" href="/console/{version}/{name}">'
        for name in files
        if name.endswith(".js")
    )
    values = {
        "assets": f"/console/{version}",
        "preloads": preloads,
        "suffixes": ",".join(sorted(VIDEO_SUFFIXES)),
    }
    pages = {
        signed_in: (_STATIC / name).read_text("utf-8").format(**values)
        for signed_in, name in ((True, "console.html"), (False, "sign-in.html"))
    }

    def page(request: Request) -> Response:
        headers = {**_HEADERS, "cache-control": "no-store"}
        return Response(pages[is_signed_in(request)], headers=headers, media_type="text/html")

    async def asset(request: Request) -> Response:
        if (name := request.path_params["name"]) not in files:
            return PlainTextResponse("Not Found", 404)
        # During a rolling upgrade, another gateway's page may ask this one for its own version.
        keep = "max-age=31536000, immutable" if request.path_params["version"] == version else "no-store"
        return Response(
            files[name][0], headers={**_HEADERS, "cache-control": keep}, media_type=files[name][1]
        )

    return [Route("/", page), Route("/console/{version}/{name:path}", asset)]
