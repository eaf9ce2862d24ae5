import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from PIL import Image

from pipesight import ApiError
from pipesight.v1.inspection_service_pb2 import ListTrailRequest, ReviewInspectionRequest
from pipesight.v1.place_pb2 import DISTANCE_SOURCE_COUNTER, DISTANCE_SOURCE_REVIEWER, DISTANCE_UNIT_METERS
from pipesight.v1.review_edit_pb2 import Edit
from pipesight.v1.review_pb2 import REVIEW_STATE_NOT_STARTED, REVIEW_STATE_SIGNED_OFF
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, DECISION_PENDING
from pipesight_services.gateway.scopes import Scope
from reviewing import Reviewer
from sample_surveys import along, gap, rows
from seeded_store import analysed, analyze_again, found, seed

CRACK = {"standard": "STANDARD_PACP", "code": "CL"}


def remark(text):
    return Edit(change={"observation": {"id": "1", "remark": text}, "fields": ["remark"]})


def refusal(act):
    with pytest.raises(ApiError) as caught:
        act()
    return f"{caught.value.reason}: {caught.value}"


def test_a_change_is_kept_beside_the_models_output_and_in_the_trail(reviewer, result, token):
    before = reviewer.get()
    grade = {"standard": "STANDARD_PACP", "value": 3}
    answer = reviewer.accept("1", codes=[CRACK], grades=[grade], distance=along(4.25), clock={"from_hour": 3})
    after = reviewer.get()
    one = after.observations[0]
    assert (one, after.review, after.condition) == (answer.observation, answer.review, answer.condition)
    assert (one.decision, one.codes[0].code, one.clock.from_hour) == (DECISION_ACCEPTED, "CL", 3)
    assert (one.distance.value, one.distance.source) == (4.25, DISTANCE_SOURCE_REVIEWER)
    assert after.condition.pacp.structural.quick == "3100"
    assert list(after.findings) == list(result.findings)
    assert after.review.etag != before.review.etag
    [entry] = reviewer.client.trail(reviewer.name)
    assert (entry.reviewer, entry.token_id) == ("first reviewer", token.split("_")[1])
    assert (entry.before.distance.value, entry.after.distance.value) == (3.5, 4.25)
    assert entry.time.ToMicroseconds() > before.update_time.ToMicroseconds()
    assert not reviewer.change("1", distance=None).observation.HasField("distance")


def test_of_racing_edits_on_one_etag_exactly_one_is_made(reviewer):
    etag = reviewer.get().review.etag

    def attempt(number):
        try:
            return reviewer.client.review(reviewer.name, etag, remark(f"by {number}")).observation.remark
        except ApiError as error:
            return error.reason

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(attempt, range(8)))
    assert sorted(outcomes) == ["ETAG_MISMATCH"] * 7 + [reviewer.get().observations[0].remark]
    assert len(list(reviewer.client.trail(reviewer.name))) == 1


def test_a_repeated_request_edits_once_and_vouches_for_no_later_edit(server, token, reviewer):
    request = ReviewInspectionRequest(name=reviewer.name, etag="1.0", edit=remark("a"), request_id="once")
    first = server.call(token, "ReviewInspection", request)
    reviewer.reject("2")
    again = server.call(token, "ReviewInspection", request)
    assert (again.entry, again.review.etag) == (first.entry, first.review.etag)
    assert again.review.etag != reviewer.get().review.etag
    request.edit.CopyFrom(remark("b"))
    assert refusal(lambda: server.call(token, "ReviewInspection", request)).startswith("REQUEST_ID_REUSED")
    page = server.call(token, "ListTrail", ListTrailRequest(name=reviewer.name, page_size=1))
    rest = server.call(
        token, "ListTrail", ListTrailRequest(name=reviewer.name, page_token=page.next_page_token)
    )
    assert ([one.number for one in (*page.entries, *rest.entries)], rest.next_page_token) == ([1, 2], "")


def test_sign_off_needs_every_step_and_then_locks(reviewer):
    assert "2 observations to decide, and 1 gap" in refusal(lambda: reviewer.edit(sign_off={}))
    reviewer.accept("1")
    reviewer.reject("2")
    assert "1 gap to acknowledge" in refusal(lambda: reviewer.edit(sign_off={}))
    signed = reviewer.finish()
    assert (signed.review.state, signed.condition.provisional) == (REVIEW_STATE_SIGNED_OFF, False)
    assert (signed.review.sign_off.reviewer, signed.review.sign_off.certificate) == ("first reviewer", "U-1")
    assert "reopen it first" in refusal(lambda: reviewer.accept("2"))
    assert reviewer.edit(reopen=True).condition.provisional
    assert not reviewer.accept("2").review.HasField("sign_off")


def test_a_gap_in_the_pipe_needs_acknowledging_unless_it_repeats_one_in_the_video(store, project, client):
    result = analysed(gaps=[gap(10, 20)])
    result.coverage.pipe.gaps.extend([gap(10, 20, 1, 2), gap(30, 32, 5, 9, reason="TOO_FAST")])
    reviewer = Reviewer(client, seed(store, project, result))
    assert list(reviewer.edit(acknowledge_gap=0).review.gaps) == [0, 2]
    assert "1 gap to acknowledge" in refusal(lambda: reviewer.edit(sign_off={}))


def test_a_gap_is_one_step_although_the_counter_was_last_read_before_it(store, project, client):
    result = analysed(gaps=[gap(10, 20, 1, 2)])
    result.coverage.pipe.gaps.append(gap(9, 21, 1, 2))
    assert list(client.get(seed(store, project, result)).review.gaps) == [1]


def test_acknowledging_a_stretch_of_pipe_acknowledges_no_other(store, project, client):
    result = analysed()
    passed = [(30, 32, 5, 9), (30, 32, 12, 15), (30, 31, 6, 7)]
    result.coverage.pipe.gaps.extend(gap(*one, reason="TOO_FAST") for one in passed)
    reviewer = Reviewer(client, seed(store, project, result))
    assert list(reviewer.edit(acknowledge_gap=0).review.acknowledged_gaps) == [0, 2]
    reviewer.edit(acknowledge_gap=2)  # The console has moved on to it before that answer comes.
    assert "has been acknowledged" in refusal(lambda: reviewer.edit(acknowledge_gap=2))
    assert "1 gap to acknowledge" in refusal(lambda: reviewer.edit(sign_off={}))


def test_a_finding_of_doubtful_class_keeps_its_box_when_it_is_named(store, project, client):
    result = analysed(found("rupture", 10, 20))
    result.findings[0].label = "unclassified"
    named = Reviewer(client, seed(store, project, result)).accept("1", label="crack").observation
    assert named.box == result.findings[0].detections[0].box


def test_undo_takes_back_ones_own_edits_in_turn_and_erases_no_trail(reviewer):
    untouched = reviewer.get()
    reviewer.accept("1", remark="wet")
    reviewer.edit(add={"label": "roots", "key_time": {"seconds": 30}})
    reviewer.edit(acknowledge_gap=0)
    other = Reviewer(reviewer.client, reviewer.name, "second reviewer")
    assert "no edit" in refusal(lambda: other.edit(undo=0))
    other.change("1", remark="dry")
    assert [reviewer.edit(undo=0).entry.edit.undo for _ in range(2)] == [3, 2]
    assert "changed since" in refusal(lambda: reviewer.edit(undo=0))
    other.edit(undo=4)
    assert "entry 4 is not an edit that can be undone" in refusal(lambda: other.edit(undo=4))
    assert reviewer.edit(undo=0).review.state == REVIEW_STATE_NOT_STARTED
    assert reviewer.get().observations == untouched.observations
    assert len(list(reviewer.client.trail(reviewer.name))) == 8


def test_corrected_pipe_details_reach_lists_grades_and_exports_and_outlast_an_analysis(
    store, reviewer, result
):
    client, first = reviewer.client, reviewer.get()
    reviewer.edit(pipe={"id": "P-2", "material": "clay"})
    reviewer.edit(pipe={"id": "P-3", "upstream_manhole": "MH-9", "length_m": 40})
    [listed] = client.list(pipe_id="P-3", manhole="MH-9", search="p-3 h_1")
    assert listed.pipe == reviewer.get().pipe
    assert (listed.pipe.material, listed.condition.cjj) == ("", reviewer.get().condition.cjj)
    assert not list(client.list(pipe_id="P-1"))
    assert b"MH-9" in client.export(reviewer.name, "csv")["observations.csv"]
    assert "edit.pipe.diameter_mm" in refusal(lambda: reviewer.edit(pipe={"diameter_mm": 0}))
    assert "changed since" in refusal(lambda: reviewer.edit(undo=1))

    assert [reviewer.edit(undo=0).entry.pipe_after.id for _ in range(2)] == ["P-2", "P-1"]
    assert reviewer.get().pipe == first.pipe
    reviewer.edit(pipe={})
    assert next(client.list()).pipe.id == ""

    reviewer.edit(pipe={"id": "P-4"})
    reviewer.finish()
    assert "reopen it first" in refusal(lambda: reviewer.edit(pipe={"id": "P-5"}))
    analyze_again(store, reviewer.name, result)
    assert [one.pipe.id for one in (reviewer.get(), *client.list(pipe_id="P-4"))] == ["P-4"] * 2


def test_an_added_defect_gets_its_picture_and_only_a_distance_that_was_read(store, project, client, clip):
    result = analysed()
    result.distance_track.add(time={"seconds": 30}, distance=along(7.5))
    reviewer = Reviewer(client, seed(store, project, result, clip))
    near, far = (
        reviewer.edit(add={"label": "roots", "key_time": timedelta(seconds=time)}).observation
        for time in (30.2, 70)
    )
    assert (near.added, near.decision, near.HasField("finding")) == (True, DECISION_ACCEPTED, False)
    assert (near.distance.value, near.distance.source) == (7.5, DISTANCE_SOURCE_COUNTER)
    assert not far.HasField("distance")
    assert reviewer.change(far.id, distance={"value": 9}).observation.distance.unit == DISTANCE_UNIT_METERS
    for one, shade in ((near, 60), (far, 140)):
        picture = Image.open(io.BytesIO(client.read_file(reviewer.name, one.key_frame)))
        assert picture.convert("L").getpixel((9, 9)) == pytest.approx(shade, abs=2)


def test_bad_edits_are_refused_by_name_and_change_nothing(server, project, reviewer):
    for values, cause in [
        ({"codes": [{**CRACK, "code": "QQQ"}]}, "not in the table"),
        ({"clock": {"from_hour": 13}}, "clock"),
        ({"distance": {"value": float("nan")}}, "distance"),
        ({"box": {"left": 0.5, "right": 0.4, "bottom": 1}}, "box"),
        ({"box": {"right": float("nan"), "bottom": 1}}, "box"),
        ({"key_time": {"seconds": 100}}, "key_time"),
        ({"key_time": None}, "key_time"),
        ({"end": {"seconds": 5}}, "in that order"),
        ({"end": {"seconds": 19, "nanos": -1}}, "end"),
        ({"decision": 0}, "decision"),
        ({"key_frame": "../video"}, "fields must name"),
        ({"remark": "x" * 70_000}, "LIMIT_EXCEEDED"),
        ({}, "fields must name"),
    ]:
        assert cause in refusal(lambda: reviewer.change("1", **values)), values  # noqa: B023
    assert "NOT_FOUND" in refusal(lambda: reviewer.accept("9"))
    assert "NOT_FOUND" in refusal(lambda: reviewer.edit(acknowledge_gap=-1))
    assert "key_time" in refusal(lambda: reviewer.edit(add={"label": "roots"}))
    assert "one action" in refusal(reviewer.edit)
    assert "etag" in refusal(lambda: reviewer.client.review(reviewer.name, "", remark("a")))
    writer = server.client(server.token(project, Scope.WRITE))
    assert "SCOPE_MISSING" in refusal(lambda: writer.review(reviewer.name, "1.0", remark("a")))
    assert {one.decision for one in reviewer.get().observations} == {DECISION_PENDING}
    assert not list(reviewer.client.trail(reviewer.name))


def test_exports_and_the_report_show_the_review_as_it_stands(reviewer):
    reviewer.accept("1", codes=[CRACK], remark="by the joint")
    reviewer.reject("2")
    added = reviewer.edit(
        add={"label": "roots", "key_time": {"seconds": 30}, "distance": along(8)}
    ).observation
    files = reviewer.client.export(reviewer.name, "pacp")
    conditions = {row["PACP_Code"]: row for row in rows(files["PACP_Conditions.csv"])}
    assert "by the joint" in conditions["CL"]["Remarks"]
    assert not [code for code in conditions if code.startswith("OB")]
    assert files[added.key_frame].startswith(b"\xff\xd8")
    assert b"by the joint" in reviewer.client.read_file(reviewer.name, "report.html")
    assert len(json.loads(reviewer.client.read_file(reviewer.name, "inspection.json"))["observations"]) == 3
    assert "not an export format" in refusal(lambda: reviewer.client.export(reviewer.name, "docx"))
