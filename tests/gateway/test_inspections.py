import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gateway_faults import with_fault
from gateway_server import creation, eventually, state
from pipesight import ApiError, InspectionError
from pipesight.v1 import inspection_pb2 as messages
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Pipe
from pipesight.v1.place_pb2 import DISTANCE_UNIT_FEET
from pipesight_services.inspection.analyzer import Analyzer


def assert_shows_nothing(inspection):
    assert inspection.HasField("coverage")
    assert inspection.coverage.seen_fraction == 0
    assert not inspection.findings
    assert not inspection.HasField("finding_count")


def test_the_server_gives_the_embedded_result_and_files(server, finished, embedded, tmp_path):
    token, served = finished
    for field in ("format_version", "source", "video", "findings", "coverage", "bundle", "score_tracks"):
        assert getattr(served, field) == getattr(embedded, field), field
    assert (state(served), served.run, served.finding_count) == ("SUCCEEDED", 1, len(embedded.findings))

    server.client(token).download(served, tmp_path / "result")
    for path in ("report.html", *(finding.key_frame for finding in embedded.findings)):
        assert (tmp_path / "result" / path).read_bytes() == Path(embedded.folder, path).read_bytes()
    stored = json.loads(server.client(token).read_file(served.name, "inspection.json"))
    assert (stored["name"], stored["state"]) == (served.name, "INSPECTION_STATE_SUCCEEDED")


def test_a_stated_sensitivity_is_used_and_shown(client, video, tmp_path):
    stated = messages.Inspection(sensitivity="SENSITIVITY_LOW")
    local = Analyzer().analyze(video, tmp_path, stated=stated)
    served = client.analyze(video, sensitivity=stated.sensitivity)
    assert (served.sensitivity, served.findings) == (stated.sensitivity, local.findings)
    assert b"low sensitivity" in client.read_file(served.name, "report.html")


def test_stated_details_are_kept_and_a_stated_result_is_not(server, token, client):
    pipe = Pipe(
        id="P-7", upstream_manhole="井1", direction="DIRECTION_UPSTREAM", diameter_mm=300, material="clay"
    )
    details = {"pipe": pipe, "distance_unit": "DISTANCE_UNIT_FEET", "reference": "WO 12"}
    forged = {"state": "INSPECTION_STATE_SUCCEEDED", "coverage": {"seen_fraction": 1}, "findings": [{}]}
    got = client.get(server.call(token, "CreateInspection", creation(b"video", **details, **forged)).name)
    assert (got.pipe, got.distance_unit, got.reference) == (pipe, DISTANCE_UNIT_FEET, "WO 12")
    assert state(got) == "UPLOADING"
    assert_shows_nothing(got)


def test_a_request_id_gives_one_inspection_in_its_project(server, token, client):
    with ThreadPoolExecutor(8) as pool:
        made = list(
            pool.map(lambda _: server.call(token, "CreateInspection", creation(b"a", "r1")), range(8))
        )
    assert {one.name for one in made} == {one.name for one in client.list()} == {made[0].name}
    assert server.call(server.token("another"), "CreateInspection", creation(b"a", "r1")).name != made[0].name
    with pytest.raises(ApiError, match=made[0].name) as refusal:
        server.call(token, "CreateInspection", creation(b"b", "r1"))
    assert refusal.value.reason == "REQUEST_ID_REUSED"


@pytest.mark.parametrize(
    ("method", "message", "named"),
    [
        ("CreateInspection", creation(b""), "size_bytes"),
        (
            "CreateInspection",
            api.CreateInspectionRequest(inspection={"upload": {"size_bytes": 1, "sha256": "abc"}}),
            "sha256",
        ),
        ("CreateInspection", creation(b"a", pipe=Pipe(diameter_mm=0)), "diameter_mm"),
        ("CreateInspection", creation(b"a", pipe=Pipe(direction=9)), "direction"),
        ("CreateInspection", creation(b"a", sensitivity=9), "sensitivity"),
        ("CreateInspection", creation(b"a", pipe=Pipe(id="a\0")), "pipe.id"),
        ("CreateInspection", creation(b"a", reference="x" * 257), "reference"),
        ("GetInspection", api.GetInspectionRequest(name="inspections/../tokens"), "name"),
        ("ListInspections", api.ListInspectionsRequest(page_size=1001), "page_size"),
        ("ListInspections", api.ListInspectionsRequest(page_token="é"), "page_token"),
        ("ListInspections", api.ListInspectionsRequest(state=99), "state"),
        ("DetectStill", api.DetectStillRequest(confidence=float("nan")), "confidence"),
    ],
)
def test_a_bad_field_is_refused_by_name(server, token, method, message, named):
    with pytest.raises(ApiError, match=named) as refusal:
        server.call(token, method, message)
    assert (refusal.value.code.name, refusal.value.reason) == ("INVALID_ARGUMENT", "REQUEST_INVALID")


def test_pages_cover_each_inspection_once_while_more_arrive(server, token):
    made = [server.call(token, "CreateInspection", creation(b"a")).name for _ in range(5)]
    request, pages = api.ListInspectionsRequest(page_size=2), []
    while not pages or request.page_token:
        page = server.call(token, "ListInspections", request)
        pages.append([one.name for one in page.inspections])
        request.page_token = page.next_page_token
        server.call(token, "CreateInspection", creation(b"a"))
    assert pages == [made[:2:-1], made[2:0:-1], made[:1]]

    first = server.call(token, "ListInspections", api.ListInspectionsRequest(page_size=1))
    with pytest.raises(ApiError, match="same filters"):
        server.call(
            token,
            "ListInspections",
            api.ListInspectionsRequest(page_token=first.next_page_token, pipe_id="1"),
        )


def test_filters_match_text_exactly(server, token, client):
    odd = "O'Brien's 100% _lane_"
    stated = [
        {"pipe": Pipe(id=odd, upstream_manhole="A", downstream_manhole="B")},
        {"pipe": Pipe(id="2", upstream_manhole="B", downstream_manhole="C"), "reference": "WO-1"},
    ]
    first, second = (server.call(token, "CreateInspection", creation(b"a", **one)).name for one in stated)
    client.cancel(first)
    for filters, names in [
        ({"pipe_id": odd}, [first]),
        ({"pipe_id": "%"}, []),
        ({"manhole": "B"}, [second, first]),
        ({"manhole": "B", "reference": "WO-1"}, [second]),
        ({"state": messages.INSPECTION_STATE_CANCELLED}, [first]),
    ]:
        assert [one.name for one in client.list(**filters)] == names, filters


def test_a_list_counts_findings_and_leaves_them_out(server, finished):
    token, inspection = finished
    [listed] = server.client(token).list()
    assert (listed.finding_count, listed.coverage) == (len(inspection.findings), inspection.coverage)
    assert not listed.findings
    assert not listed.score_tracks


def test_a_watch_shows_progress_and_a_cancel_frees_the_worker(client, stalled, video):
    behind = client.submit(video).name

    def cancel_once_under_way(inspection):
        assert_shows_nothing(inspection)
        if inspection.progress.fraction == 0.25:
            assert (state(inspection), state(client.get(behind))) == ("RUNNING", "QUEUED")
            client.cancel(stalled)

    with pytest.raises(InspectionError) as ended:
        client.wait(stalled, cancel_once_under_way)
    assert (ended.value.reason, state(client.cancel(stalled))) == ("CANCELLED", "CANCELLED")
    with pytest.raises(ApiError, match="is CANCELLED"):
        client.read_file(stalled, "report.html")
    assert state(client.wait(behind)) == "SUCCEEDED"
    with pytest.raises(ApiError, match="is SUCCEEDED, and cannot be cancelled"):
        client.cancel(behind)


def test_deleting_a_running_inspection_removes_its_files(server, client, stalled):
    eventually(lambda: state(client.get(stalled)) == "RUNNING")
    assert (server.files_of(stalled) / "video").exists()
    with pytest.raises(ApiError, match="has not finished"):
        client.reanalyze(stalled)
    client.delete(stalled)
    assert not server.files_of(stalled).exists()
    with pytest.raises(ApiError) as refusal:
        client.get(stalled)
    assert refusal.value.reason == "NOT_FOUND"


def test_a_new_run_keeps_the_earlier_one_until_both_are_deleted(server, token, client, video):
    first = client.analyze(video)
    request = api.ReanalyzeInspectionRequest(name=first.name, request_id="again")
    assert_shows_nothing(server.call(token, "ReanalyzeInspection", request))
    second = client.wait(first.name)
    assert (second.run, second.findings) == (2, first.findings)
    assert server.call(token, "ReanalyzeInspection", request).run == 2
    assert client.get(first.name, run=1).findings == first.findings
    assert json.loads(client.read_file(first.name, "inspection.json", run=1))["run"] == 1
    with pytest.raises(ApiError, match="no result of run 3"):
        client.get(first.name, run=3)
    client.delete(first.name)
    assert not server.files_of(first.name).exists()


def test_a_file_that_is_no_video_fails_with_its_cause(client, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InspectionError, match="not a video in a supported format") as failure:
        client.analyze(tmp_path / "notes.mp4")
    assert (failure.value.reason, state(failure.value.inspection)) == ("INPUT_UNUSABLE", "FAILED")
    assert_shows_nothing(failure.value.inspection)


def test_a_disk_that_fills_during_an_analysis_is_named_and_the_video_kept(server, client, video, tmp_path):
    with pytest.raises(InspectionError, match="disk is full") as failure:
        client.analyze(with_fault(video, "full", tmp_path / "full.mp4"))
    assert failure.value.reason == "DISK_FULL"
    server.end_fault("full")
    assert not client.wait(client.reanalyze(failure.value.inspection.name).name).HasField("error")


def test_an_outage_uses_up_no_tries(server, client, video, tmp_path):
    name = client.submit(with_fault(video, "outage", tmp_path / "outage.mp4")).name
    try:
        eventually(lambda: client.get(name).progress.waiting_for == "the detector service is down")
        eventually(lambda: server.log.count(f"{name} waits") >= 4)
    finally:
        server.end_fault("outage")
    assert state(client.wait(name)) == "SUCCEEDED"


@pytest.mark.parametrize("path", ["../video", "copies/video.mp4", "key-frames", "key-frames/999.jpg", ""])
def test_only_a_results_own_files_can_be_read(server, finished, path):
    with pytest.raises(ApiError, match="the result has no file"):
        server.client(finished[0]).read_file(finished[1].name, path)
