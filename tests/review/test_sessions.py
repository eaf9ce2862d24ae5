import hashlib
import io
import json
import zipfile

import pytest

from gateway_server import SERVICE, Server, eventually
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.tables import sessions
from reviewing import fetch, sign_in


def listing(server, **headers):
    return fetch(server, "POST", f"{SERVICE}/ListInspections", "{}", **headers).status


def test_the_cookie_is_guarded_and_is_not_the_token(server, project, token):
    for origin, secure in (("http://127.0.0.1", False), ("https://pipes.example", True)):
        response = fetch(server, "POST", "/v1/session", authorization=f"Bearer {token}", origin=origin)
        cookie = response.headers["set-cookie"].lower()
        assert ("httponly" in cookie, "samesite=strict" in cookie, "secure" in cookie) == (True, True, secure)
        assert token.rpartition("_")[2] not in cookie + response.content.decode()
    for refused, status in (("pst_0_0", 401), (server.token(project, Scope.EDGE), 403)):
        response = fetch(server, "POST", "/v1/session", authorization=f"Bearer {refused}")
        assert (response.status, response.headers["set-cookie"]) == (status, None)


def test_a_cookie_alone_calls_no_method(server, token, reviewer):
    session, other = sign_in(server, token), sign_in(server, token)
    assert listing(server, **session) == 200
    assert listing(server, cookie=session["cookie"]) == 401
    assert listing(server, cookie=session["cookie"], x_csrf_token=other["x_csrf_token"]) == 401
    for verb, path in (
        ("PUT", f"/v1/{reviewer.name}/video"),
        ("DELETE", "/v1/session"),
        ("POST", "/v1/session"),
    ):
        assert fetch(server, verb, path, cookie=session["cookie"]).status == 401


def test_a_session_works_on_any_gateway_until_sign_out_expiry_or_revocation(server, store, token, tmp_path):
    out, expired = sign_in(server, token), sign_in(server, token)
    with Server(tmp_path, "--data-dir", server.data, role="gateway") as second:
        assert (listing(second, **out), listing(second, **expired)) == (200, 200)
        fetch(second, "DELETE", "/v1/session", **out)
    assert (listing(server, **out), listing(server, **expired)) == (401, 200)
    with store.database.writing() as connection:
        connection.execute(sessions.update().values(expire_time=1))
    assert listing(server, **expired) == 401
    revoked = sign_in(server, token)
    server.revoke(token)
    assert listing(server, **revoked) == 401
    assert json.loads(fetch(server, "GET", "/v1/session", **revoked).content) == {}


def test_no_page_picture_or_video_without_a_session_of_the_project(server, token, reviewer):
    own, stranger = sign_in(server, token)["cookie"], sign_in(server, server.token("stranger"))["cookie"]
    eventually(
        lambda: json.loads(server.post(token, "PreparePlayableCopy", {"name": reviewer.name}).content)[
            "ready"
        ]
    )
    files = ("video", "video.mp4", "report.html", "inspection.json", "key-frames/001.jpg")
    for path in (*(f"files/{file}" for file in files), "exports/csv"):
        answers = [
            fetch(server, "GET", f"/v1/{reviewer.name}/{path}", cookie=one)
            for one in ("", own + "0", stranger, own)
        ]
        assert [one.status for one in answers] == [401, 401, 404, 200], path
    assert "observations.csv" in zipfile.ZipFile(io.BytesIO(answers[-1].content)).namelist()
    for cookie, script in (("", b'/sign-in.js"></script>'), (own, b'/main.js"></script>')):
        page = fetch(server, "GET", "/", cookie=cookie)
        assert script in page.content
        assert "default-src 'none'; script-src 'self';" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("asked", "status", "part"),
    [
        ("bytes=0-0", 206, slice(1)),
        ("bytes=10-99", 206, slice(10, 100)),
        ("bytes=100-", 206, slice(100, None)),
        ("bytes=-7", 206, slice(-7, None)),
        ("bytes=5-99999999", 206, slice(5, None)),
        ("bytes=99999999-", 416, slice(0)),
        ("bytes=0-1,5-6", 200, slice(None)),
        ("bytes=9-2", 200, slice(None)),
    ],
)
def test_video_is_served_by_range(server, token, reviewer, clip, asked, status, part):
    response = fetch(
        server, "GET", f"/v1/{reviewer.name}/files/video", authorization=f"Bearer {token}", range=asked
    )
    whole = clip.read_bytes()
    assert (response.status, response.content) == (status, whole[part])
    if status == 206:
        start, end, _ = part.indices(len(whole))
        assert response.headers["content-range"] == f"bytes {start}-{end - 1}/{len(whole)}"


def test_a_put_with_its_own_checksum_is_kept_whole_or_not_at_all(server, token):
    chunk = bytes(range(256)) * 8192
    created = server.post(
        token, "CreateInspection", {"inspection": {"upload": {"size_bytes": 2 * len(chunk)}}}
    )
    path = f"/v1/{json.loads(created.content)['name']}/video?sha256={hashlib.sha256(chunk).hexdigest()}"
    assert server.http(token, "PUT", path, chunk[:-1]).headers["error-reason"] == "HASH_MISMATCH"
    assert json.loads(server.http(token, "PUT", path, chunk).content)["upload"]["received_bytes"] == str(
        len(chunk)
    )
