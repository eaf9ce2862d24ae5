import base64
import json
from contextlib import closing

import pytest
from google.rpc.error_details_pb2 import ErrorInfo

from gateway_server import SERVICE, STREAM_TYPE, creation, envelope
from pipesight.channel import bearer
from pipesight.serialization import to_json


def test_json_is_what_the_command_prints(server, finished):
    token, inspection = finished
    assert server.post(token, "GetInspection", {"name": inspection.name}).content.decode() == to_json(
        inspection
    )
    watched = server.post_for_stream(token, "WatchInspection", {"name": inspection.name})
    assert watched == [json.loads(to_json(inspection)), {}]


def test_a_watch_follows_an_inspection_to_its_end(server, token, client):
    name = server.call(token, "CreateInspection", creation(b"a")).name
    with closing(server.connection()) as connection:
        headers = {"content-type": STREAM_TYPE, **dict(bearer(token))}
        connection.request("POST", f"{SERVICE}/WatchInspection", envelope({"name": name}), headers)
        response = connection.getresponse()
        assert b"UPLOADING" in response.read(int.from_bytes(response.read(5)[1:], "big"))
        client.cancel(name)
        assert b"INSPECTION_STATE_CANCELLED" in response.read()


def test_an_error_carries_its_typed_reason(server, token):
    error = json.loads(server.post(token, "GetInspection", {"name": "inspections/0"}).content)
    assert (error["code"], error["message"]) == ("not_found", "inspections/0 does not exist")
    [detail] = error["details"]
    info = ErrorInfo.FromString(base64.b64decode(detail["value"] + "=="))
    assert (detail["type"], info.reason, info.domain) == ("google.rpc.ErrorInfo", "NOT_FOUND", "pipesight")


@pytest.mark.parametrize(
    ("body", "named"), [('{"pipeid": "1"}', "pipeid"), ("{", "JSON"), (b"\xff", "decode")]
)
def test_a_body_that_is_not_the_request_is_refused(server, token, body, named):
    response = server.http(token, "POST", f"{SERVICE}/ListInspections", body)
    assert response.status == 400
    assert named in json.loads(response.content)["message"]


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [("offset=x", 400, "offset must be a whole number"), ("offset=1", 409, "continues at offset 0, not 1")],
)
def test_a_put_at_a_bad_offset_says_why(server, token, query, status, cause):
    name = server.call(token, "CreateInspection", creation(b"abc")).name
    response = server.http(token, "PUT", f"/v1/{name}/video?{query}", b"b")
    assert response.status == status
    assert cause in json.loads(response.content)["message"]


def test_the_report_is_served_inert_with_the_callers_text_as_text(server, token, client, video):
    request = creation(video.read_bytes(), source="<b>north & south\r\nx-pipe: 1.mp4")
    name = server.call(token, "CreateInspection", request).name
    assert server.http(token, "PUT", f"/v1/{name}/video", video.read_bytes()).status == 200
    client.wait(name)
    response = server.http(token, "GET", f"/v1/{name}/files/report.html")
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.headers["content-security-policy"].startswith("sandbox;")
    assert "x-pipe" not in response.headers
    assert b"<h1>&lt;b&gt;north &amp; south" in response.content
    assert response.content == client.read_file(name, "report.html")
    assert server.http(token, "GET", f"/v1/{name}/files/..%2Fvideo").status == 404
