"""What an operator sets and sees: the time limit, retention, metrics and the log's ids."""

import json
import threading
from types import SimpleNamespace

import grpc
import pytest
from prometheus_client import REGISTRY

from gateway_faults import with_fault
from gateway_server import DISTANCES, PATIENCE, SERVICE, Server, creation, eventually, state
from pipesight import ApiError, InspectionError
from pipesight.channel import bearer
from pipesight.v1.inspection_pb2 import DistanceReading, Inspection, Upload
from pipesight.v1.inspection_service_pb2 import CreateInspectionRequest, GetInspectionRequest
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight_services.gateway.jobs import time_limit
from pipesight_services.gateway.jobs.setbacks import Setbacks
from pipesight_services.runtime import stages
from prometheus_server import get, samples


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = ("--max-analysis-hours", 0.0002, "--retention-days", 0.00001)
    options = ("--metrics-port", 0, "--log-format", "json", *limits)
    with Server(tmp_path_factory.mktemp("strict"), *options) as running:
        yield running


def test_an_analysis_ends_at_its_time_limit_and_its_video_at_its_retention(strict, video, tmp_path):
    client = strict.client(strict.token())
    names = [client.submit(with_fault(video, "stall", tmp_path / f"{n}.mp4")).name for n in range(2)]
    for name in names:  # The second gets its turn only if the first has really stopped.
        with pytest.raises(InspectionError, match=r"limit of 0\.0002 hours") as failure:
            client.wait(name)
        assert failure.value.reason == "TIMED_OUT"
    eventually(lambda: not (strict.files_of(names[0]) / "video").exists())
    assert state(client.get(names[0])) == "FAILED"
    assert client.get(names[0]).upload.HasField("remove_time")


def test_an_analysis_that_hangs_past_its_limit_stops_the_worker(monkeypatch):
    monkeypatch.setattr(time_limit, "GRACE_SECONDS", 0)
    stopping, causes = threading.Event(), []
    limit = time_limit.TimeLimit(1e-9, stopping)
    with limit.watching(causes.append):
        assert stopping.wait(PATIENCE)
    assert (limit.is_stuck, len(causes)) == (True, 1)


def test_only_losses_that_get_no_further_are_held_against_a_video():
    blamed, bystander = Setbacks(), Setbacks()
    for number in range(1, 6):
        blamed.note_loss(100 + number % 2)
        bystander.note_loss(100 * number)
    assert (blamed.losses, bystander.losses) == (5, 1)


def test_metrics_are_off_unless_asked_for_and_a_uri_needs_a_bucket(server, token):
    assert "metrics" not in server.log
    request = CreateInspectionRequest(inspection=Inspection(upload=Upload(uri="s3://a/projects/b/c")))
    with pytest.raises(ApiError, match="needs a server with a bucket"):
        server.call(token, "CreateInspection", request)


def test_callers_cannot_add_labels(strict):
    token = strict.token()
    for path in ("/private-1", f"{SERVICE}/private-2", "/v1/inspections/private-3/files/private-4"):
        assert strict.http(token, "GET", path).status >= 400
    assert strict.post("private-5", "GetInspection", {}).status == 401
    with pytest.raises(grpc.RpcError):
        strict.channel().unary_unary("/private.Service/private6")(b"", timeout=PATIENCE)
    refused = {"method": "GetInspection", "code": "UNAUTHENTICATED"}
    [counted] = eventually(lambda: samples(strict.metrics_address, "pipesight_calls_total", **refused))
    assert counted.value == 1
    assert "private" not in get(strict.metrics_address, "/metrics")[1]
    assert [get(strict.metrics_address, path)[0] for path in ("/livez", "/healthz", "/")] == [200, 200, 404]


def test_a_callers_request_id_is_logged_and_returned(strict):
    token, stub = strict.token(), InspectionServiceStub(strict.channel())
    metadata = (*bearer(token), ("x-request-id", "ours-1"))
    created, call = stub.CreateInspection.with_call(creation(b"video"), metadata=metadata)
    assert dict(call.trailing_metadata())["x-request-id"] == "ours-1"
    [line] = [line for line in map(json.loads, strict.log.splitlines()) if line.get("request_id") == "ours-1"]
    assert f"inspections/{line['inspection_id']}" == created.name

    with pytest.raises(grpc.RpcError) as refusal:
        stub.GetInspection(GetInspectionRequest(), metadata=[("x-request-id", 'not "an" id')])
    assert dict(refusal.value.trailing_metadata())["x-request-id"].isalnum()
    assert strict.post(token, "ListInspections", {}).getheader("x-request-id").isalnum()


def test_time_in_an_inner_stage_is_left_out_of_the_outer(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(stages, "time", SimpleNamespace(perf_counter=lambda: clock[0]))

    def costing(seconds, items):
        for item in items:
            clock[0] += seconds
            yield item

    inner = stages.timed_items("inner", costing(1, "abc"))
    assert list(costing(100, stages.timed_items("outer", costing(10, inner)))) == ["a", "b", "c"]
    sums = [
        REGISTRY.get_sample_value("pipesight_stage_seconds_sum", {"stage": s}) for s in ("inner", "outer")
    ]
    assert sums == [3, 30]


def test_a_callers_distance_table_reaches_the_analysis(client, video):
    [finding, *_] = client.analyze(video, distance_table=DISTANCES).findings
    assert finding.distance.value == pytest.approx(500 + finding.key_time.ToSeconds(), abs=1)
    contradiction = DistanceReading(time=DISTANCES[0].time, distance=DISTANCES[1].distance)
    with pytest.raises(ApiError, match="two distances"):
        client.submit(video, distance_table=[*DISTANCES, contradiction])
