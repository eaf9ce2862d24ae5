import json
import stat

import grpc
import pytest
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from gateway_server import creation, pipesight, state
from pipesight import ApiError
from pipesight.channel import bearer
from pipesight.v1 import inspection_service_pb2 as api
from pipesight_services.gateway.scopes import Scope

SERVICE = api.DESCRIPTOR.services_by_name["InspectionService"]
READS = ("Get", "List", "Watch", "Read", "Export", "Prepare")
UPLOADS = ("CreateInspection", "UploadVideo")
HTTP_STATUSES = {"TOKEN_INVALID": 401, "SCOPE_MISSING": 403, "NOT_FOUND": 404}
CODES = {"TOKEN_INVALID": "unauthenticated", "SCOPE_MISSING": "permission_denied", "NOT_FOUND": "not_found"}


@pytest.fixture(scope="module")
def tokens(server):
    revoked = server.token("finished")
    server.revoke(revoked)
    scoped = {scope.value: server.token("finished", scope) for scope in Scope}
    return {
        **scoped,
        "none": None,
        "unknown": "pst_0_0",
        "revoked": revoked,
        "stranger": server.token("stranger"),
    }


def refusals(method):
    wrong_scope = "write" if method.name.startswith(READS) else "read"
    yield from ((who, "TOKEN_INVALID") for who in ("none", "unknown", "revoked"))
    yield wrong_scope, "SCOPE_MISSING"
    if method.name not in UPLOADS:
        yield "edge", "SCOPE_MISSING"
    if "name" in method.input_type.fields_by_name:
        yield "stranger", "NOT_FOUND"


@pytest.mark.parametrize("method", list(SERVICE.methods), ids=lambda method: method.name)
def test_every_method_refuses_over_both_transports(server, finished, tokens, method):
    owner, inspection = finished
    fields = {"name": inspection.name, "path": "report.html"}
    request = GetMessageClass(method.input_type)(
        **{name: value for name, value in fields.items() if name in method.input_type.fields_by_name}
    )
    for who, reason in refusals(method):
        with pytest.raises(ApiError) as refusal:
            server.call(tokens[who], method.name, request)
        assert (refusal.value.reason, refusal.value.code.name.lower()) == (reason, CODES[reason]), who
        if method.server_streaming:
            [end] = server.post_for_stream(tokens[who], method.name, MessageToDict(request))
            assert end["error"]["code"] == CODES[reason], who
        else:
            response = server.post(tokens[who], method.name, MessageToDict(request))
            assert (response.status, response.headers["error-reason"]) == (HTTP_STATUSES[reason], reason), who
    assert server.client(owner).get(inspection.name) == inspection


@pytest.mark.parametrize(
    ("method", "verb", "path"),
    [
        ("UploadVideo", "PUT", "video"),
        ("ReadFile", "GET", "files/report.html"),
        ("ExportInspection", "GET", "exports/csv"),
    ],
)
def test_the_plain_routes_refuse(server, finished, tokens, method, verb, path):
    for who, reason in refusals(SERVICE.methods_by_name[method]):
        response = server.http(tokens[who], verb, f"/v1/{finished[1].name}/{path}")
        assert (response.status, response.headers["error-reason"]) == (HTTP_STATUSES[reason], reason), who


def test_another_project_lists_nothing(server, finished, tokens):
    assert not list(server.client(tokens["stranger"]).list())
    assert json.loads(server.post(tokens["stranger"], "ListInspections", {}).content)["inspections"] == []
    assert [one.name for one in server.client(tokens["read"]).list()] == [finished[1].name]


@pytest.mark.parametrize("scope", ["write", "edge"])
def test_a_token_that_only_uploads_cannot_read_by_repeating_a_request(server, finished, tokens, video, scope):
    repeated = server.client(tokens[scope]).submit(video, request_id="finished")
    assert (repeated.name, state(repeated)) == (finished[1].name, "SUCCEEDED")
    assert (list(repeated.findings), repeated.coverage.seen_fraction) == ([], 0)
    assert not {"observations", "condition", "review"} & {field.name for field, _ in repeated.ListFields()}


def test_an_edge_token_uploads(server, project, video):
    assert server.client(server.token(project, Scope.EDGE)).submit(video).upload.received_bytes


def test_health_is_open_and_reflection_is_not(server, token):
    channel = server.channel()
    for service in ("", SERVICE.full_name):
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert answer.status == health_pb2.HealthCheckResponse.SERVING
    assert json.loads(server.http(None, "GET", "/healthz").content) == {"status": "SERVING"}

    reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        list(reflect(iter([request])))
    [answer] = reflect(iter([request]), metadata=bearer(token))
    served = {service.name for service in answer.list_services_response.service}
    # So the walk above has left no service out.
    assert served == {
        SERVICE.full_name,
        "pipesight.v1.FrameStreamService",
        "grpc.health.v1.Health",
        "grpc.reflection.v1alpha.ServerReflection",
    }


def test_revoking_ends_an_open_watch(server, token, client):
    name = server.call(token, "CreateInspection", creation(b"a")).name
    with pytest.raises(ApiError, match="revoked"):
        client.wait(name, lambda _: server.revoke(token))


def test_the_token_commands_work_on_a_running_server_and_keep_no_token(server, project):
    made = pipesight("token", "create", "--data-dir", server.data, "--project", project, "--scope", "read")
    [token] = made.stdout.splitlines()
    assert not list(server.client(token).list())
    listing = pipesight("token", "list", "--data-dir", server.data, "--json").stdout
    [row] = [row for row in map(json.loads, listing.splitlines()) if row["project"] == project]
    assert (row["scopes"], row["revoked"]) == ("read", "")
    assert pipesight("token", "revoke", row["id"], "--data-dir", server.data).returncode == 0
    with pytest.raises(ApiError, match="revoked"):
        list(server.client(token).list())

    secret = token.rpartition("_")[2]
    assert secret not in listing + server.log
    assert not [file for file in server.data.glob("*.sqlite*") if secret.encode() in file.read_bytes()]


def test_the_first_start_says_how_to_make_a_token_and_keeps_its_data_private(server):
    assert f"pipesight token create --data-dir {server.data}" in server.log
    assert server.address.startswith("127.0.0.1:")
    for path in (server.data, server.data / "inspections", *server.data.glob("*.sqlite*")):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
