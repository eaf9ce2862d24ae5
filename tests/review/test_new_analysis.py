import random
from contextlib import closing

import pytest

from gateway_server import Server
from pipesight import ApiError
from pipesight.v1.review_edit_pb2 import Decisions, Edit, TrailEntry
from pipesight.v1.review_pb2 import REVIEW_STATE_IN_PROGRESS, REVIEW_STATE_SIGNED_OFF
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, DECISION_PENDING, DECISION_REJECTED
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import now
from pipesight_services.review.changes import entered
from pipesight_services.review.edits import Editor
from pipesight_services.review.overlay import lay_over
from reviewing import Reviewer
from sample_surveys import TABLES, gap
from seeded_store import LABELS, analysed, analyze_again, found, seed

ELSEWHERE = {"left": 0.7, "top": 0.6, "right": 0.9, "bottom": 0.9}


def test_a_review_survives_a_kill_and_a_real_new_analysis(tmp_path, server, store, project, clip, result):
    reviewer = Reviewer(server.client(token := server.token(project)), seed(store, project, result, clip))
    reviewer.accept("1", remark="kept")
    signed = reviewer.finish()
    server.kill()
    server.start()
    assert reviewer.get().review == signed.review
    with Server(server.folder, role="worker"):
        server.client(token).reanalyze(reviewer.name)
        again = reviewer.client.wait(reviewer.name)
    # The clip is blank, so the models now see none of it.
    assert (again.run, len(again.findings), again.review.state) == (2, 0, REVIEW_STATE_IN_PROGRESS)
    assert [(one.decision, one.remark) for one in again.observations] == [
        (DECISION_ACCEPTED, "kept"),
        (DECISION_ACCEPTED, ""),
    ]
    assert next(reviewer.client.list()).review == again.review
    assert reviewer.client.get(reviewer.name, run=1).review.sign_off == signed.review.sign_off


def test_decisions_follow_their_defects_and_keep_their_pictures(store, reviewer):
    reviewer.accept("1", remark="kept")
    reviewer.reject("2")
    signed = reviewer.finish()
    picture = reviewer.client.read_file(reviewer.name, reviewer.get().observations[0].key_frame)
    analyze_again(store, reviewer.name, analysed(found("rupture", 11, 21, at=9), gaps=[gap(61, 65)]))
    again = reviewer.get()
    first, second = again.observations
    assert (first.id, first.finding, first.remark, first.distance.value) == ("1", 0, "kept", 3.5)
    assert (second.decision, second.HasField("finding")) == (DECISION_REJECTED, False)
    assert (again.review.state, again.review.sign_off) == (REVIEW_STATE_SIGNED_OFF, signed.review.sign_off)
    assert reviewer.client.read_file(reviewer.name, first.key_frame) == picture
    assert reviewer.client.read_file(reviewer.name, again.findings[0].key_frame) != picture
    with pytest.raises(ApiError, match="has changed"):
        reviewer.client.review(reviewer.name, signed.review.etag, Edit(reopen=True))


@pytest.mark.parametrize(
    ("finding", "gaps"),
    [
        (found("obstacle", 70, 74), [gap(60, 65)]),
        (found("deposition", 40, 44), [gap(60, 65)]),
        (found("obstacle", 30, 58), [gap(60, 65)]),
        (found("obstacle", 40, 44, box=ELSEWHERE), [gap(60, 65)]),
        (found("obstacle", 40, 44), [gap(60, 66)]),
        (found("obstacle", 40, 44), [gap(60, 65), gap(80, 81)]),
    ],
    ids=["another time", "another class", "far longer", "another place", "a longer gap", "a new gap"],
)
def test_nothing_new_hides_behind_an_old_rejection_or_sign_off(store, reviewer, finding, gaps):
    reviewer.reject("2")
    reviewer.finish()
    analyze_again(store, reviewer.name, analysed(found("rupture", 10, 20), finding, gaps=gaps))
    for inspection in (reviewer.get(), next(reviewer.client.list())):
        assert (inspection.review.HasField("sign_off"), inspection.condition.provisional) == (False, True)
    if pending := [one.id for one in reviewer.get().observations if one.decision == DECISION_PENDING]:
        last_step = reviewer.accept(*pending)
    else:
        last_step = reviewer.edit(acknowledge_gap=len(gaps) - 1)
    assert not last_step.review.HasField("sign_off")
    assert reviewer.edit(sign_off={}).review.state == REVIEW_STATE_SIGNED_OFF


def test_retention_spares_the_video_that_a_review_needs_to_come_back(tmp_path, result):
    with Server(tmp_path, role="gateway") as own, closing(Store(own.data)) as store:
        client = own.client(own.token())
        waiting, unreviewed, done = (seed(store, "default", result) for _ in range(3))
        for name in (waiting, done):
            Reviewer(client, name).finish()
        for name in (waiting, unreviewed):
            client.reanalyze(name)
            client.cancel(name)
        assert {one.name for one in store.transitions.give_up_videos(now() + 1, 9)} == {unreviewed, done}
        assert client.reanalyze(waiting).run == 3


@pytest.mark.parametrize("seed", range(30))
def test_through_any_runs_each_decision_stays_and_each_finding_has_one_observation(seed):
    chance, decisions, decided = random.Random(seed), Decisions(), {}
    for run in range(1, 5):
        starts = sorted(chance.uniform(0, 30) for _ in range(chance.randrange(8)))
        result = analysed(*(found(chance.choice(LABELS[:2]), at, at + chance.uniform(4, 9)) for at in starts))
        result.run = run
        for number in range(4):
            lay_over(result, decisions, 0)
            ids = [one.id for one in result.observations]
            assert len(set(ids)) == len(ids)
            assert sorted(one.finding for one in result.observations if one.HasField("finding")) == [
                *range(len(starts))
            ]
            assert {one.id: _content(one) for one in result.observations if one.remark} == decided
            if ids:
                values = {"decision": chance.choice((2, 3)), "remark": f"{run}.{number}"}
                change = {"observation": {"id": chance.choice(ids), **values}, "fields": list(values)}
                Editor(result, decisions, entry := TrailEntry(edit={"change": change}), TABLES).apply([])
                decided[entry.after.id] = _content(entry.after)


def _content(observation):
    content = entered(observation)
    content.ClearField("finding")
    content.ClearField("key_frame")
    return content
