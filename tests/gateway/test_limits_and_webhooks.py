import shutil

import grpc
import pytest

from gateway_receiver import SECRET, Receiver
from gateway_server import SERVICE, STREAM_TYPE, Server, creation, envelope, eventually, state
from pipesight import ApiError
from pipesight.channel import MAX_MESSAGE_BYTES, bearer
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.error_reason_pb2 import ERROR_REASON_UPLOAD_EXPIRED
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.jobs.webhooks import read_receivers

LARGEST = 1 << 60


@pytest.fixture(scope="module")
def receiver():
    with Receiver(statuses=[307]) as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("limited")
    limits = ("--max-upload-bytes", LARGEST, "--max-queued-jobs", 2, "--max-open-streams", 2)
    with Server(folder, *limits, "--webhooks", receiver.config(folder, "notified")) as running:
        yield running


def announce(server, token, size):
    request = creation(b"a")
    request.inspection.upload.size_bytes = size
    try:
        return server.call(token, "CreateInspection", request).name
    except ApiError as error:
        return error.reason, str(error)


def test_a_video_over_the_limit_or_the_free_space_is_refused_before_it_is_sent(server, token):
    assert announce(server, token, LARGEST + 1) == (
        "LIMIT_EXCEEDED",
        f"the video is over the upload limit of {LARGEST:,} bytes",
    )
    size = 2 * shutil.disk_usage(server.data).total
    assert announce(server, token, size) == (
        "DISK_FULL",
        f"the server's disk is full: it has no room for {size:,} more bytes",
    )


def test_a_full_queue_holds_back_only_its_project(server, token, client):
    first, _ = announce(server, token, 1), announce(server, token, 1)
    assert announce(server, token, 1) == (
        "OVERLOADED",
        "the project is at its limit of 2 unfinished inspections",
    )
    assert announce(server, server.token("another"), 1).startswith("inspections/")
    client.cancel(first)
    assert announce(server, token, 1).startswith("inspections/")


def test_streams_are_limited_over_both_transports_and_freed_when_callers_leave(server, token):
    request = api.WatchInspectionRequest(name=announce(server, token, 2))
    watch = InspectionServiceStub(server.channel()).WatchInspection
    over_grpc, over_http = watch(request, metadata=bearer(token)), server.connection()
    headers = {"content-type": STREAM_TYPE, **dict(bearer(token))}
    over_http.request("POST", f"{SERVICE}/WatchInspection", envelope({"name": request.name}), headers)
    assert state(next(over_grpc)) == "UPLOADING"
    assert over_http.getresponse().read(1) == b"\0"
    with pytest.raises(ApiError, match="limit of 2 open streams"):
        server.call(token, "WatchInspection", request)
    assert server.http(token, "PUT", f"/v1/{request.name}/video", b"a").status == 429
    over_grpc.cancel()
    over_http.close()

    def both_are_free():
        watches = [watch(request, metadata=bearer(token)) for _ in range(2)]
        try:
            return all(next(one).name for one in watches)
        except grpc.RpcError:
            return False
        finally:
            for one in watches:
                one.cancel()

    eventually(both_are_free)


def test_a_message_over_the_limit_is_refused(server, token):
    with pytest.raises(ApiError, match=str(MAX_MESSAGE_BYTES)) as refusal:
        server.call(token, "DetectStill", api.DetectStillRequest(image=bytes(MAX_MESSAGE_BYTES)))
    assert refusal.value.code == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_an_abandoned_upload_expires(tmp_path):
    with Server(tmp_path, "--upload-idle-hours", 0.0003) as hasty:
        token = hasty.token()
        name = announce(hasty, token, 2)
        hasty.http(token, "PUT", f"/v1/{name}/video", b"a")
        ended = hasty.call(token, "WatchInspection", api.WatchInspectionRequest(name=name))[-1]
        assert (state(ended), ended.error_reason) == ("FAILED", ERROR_REASON_UPLOAD_EXPIRED)
        eventually(lambda: not hasty.files_of(name).exists())


def test_a_webhook_is_signed_retried_not_redirected_and_only_for_its_project(
    server, receiver, client, token, video
):
    client.cancel(announce(server, token, 1))
    name = server.client(server.token("notified")).analyze(video).name
    eventually(lambda: len(receiver.deliveries) == 2)
    first, second = receiver.deliveries
    assert [(one["path"], one["status"]) for one in (first, second)] == [
        ("/hook?key=1", 307),
        ("/hook?key=1", 204),
    ]
    assert (first["id"], first["event"]) == (second["id"], second["event"])
    assert first["event"]["type"] == "inspection.succeeded"
    data = {"name": name, "project": "notified", "run": 1, "state": "INSPECTION_STATE_SUCCEEDED"}
    assert first["event"]["data"] == data
    assert "key=1" not in server.log


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[webhook", "is not TOML"),
        (f'[[webhook]]\nurl = "ftp://127.0.0.1/"\nsecret = "{SECRET}"', "webhook.0.url"),
        ('[[webhook]]\nurl = "http://127.0.0.1/"\nsecret = "whsec_c2hvcnQ="', "at least 24 random bytes"),
        (f'[[webhook]]\nurl = "http://127.0.0.1/"\nsecret = "{SECRET}"\nprojet = "a"', "projet"),
    ],
)
def test_a_bad_webhook_file_is_refused_without_quoting_its_secret(tmp_path, text, cause):
    (tmp_path / "hooks.toml").write_text(text)
    with pytest.raises(SettingsError, match=cause) as refusal:
        read_receivers(tmp_path / "hooks.toml")
    assert "whsec_" not in str(refusal.value)
