from contextlib import closing

import pytest

from gateway_server import Server, eventually
from pipesight import ApiError
from pipesight.v1.inspection_service_pb2 import LIST_ORDER_WORST_FIRST, ListInspectionsRequest
from pipesight.v1.review_pb2 import (
    REVIEW_STATE_IN_PROGRESS,
    REVIEW_STATE_NOT_STARTED,
    REVIEW_STATE_SIGNED_OFF,
)
from pipesight_services.gateway.store.search import Search
from pipesight_services.gateway.store.store import Store
from pipesight_services.survey.condition import worst_first_score
from reviewing import Reviewer
from sample_surveys import gap
from seeded_store import analysed, found, seed, seed_many


def test_search_takes_words_in_any_case_and_as_plain_text(store, project, client):
    seed(store, project, analysed(), source="D:\\cctv\\Hauptstraße\\H_7.MPG", reference="100%")
    seed(store, project, analysed(), source="b.mpg", pipe={"id": "管道１２", "downstream_manhole": "HX7"})
    seed(store, "another", analysed(), source="h_7.mpg")
    for words, count in {
        "h_7": 1,
        "HAUPTSTRASSE mpg": 1,
        "%": 1,
        "管道12": 1,
        "7": 2,
        "hx7 haupt": 0,
        "'": 0,
    }.items():
        assert len(list(client.list(search=words))) == count, words
    assert [one.source for one in client.list(manhole="HX7", search="B.")] == ["b.mpg"]


def test_the_order_and_the_progress_follow_each_edit(store, project, client):
    clean, unseen, broken = (
        seed(store, project, one)
        for one in (analysed(), analysed(gaps=[gap(0, 30)]), analysed(found("rupture", 1, 5)))
    )

    def names(**filters):
        return [one.name for one in client.list(**filters)]

    assert names(worst_first=True) == [broken, unseen, clean]
    Reviewer(client, broken).reject("1")
    Reviewer(client, clean).finish()
    assert names(worst_first=True)[0] == unseen
    assert names(review_states=[REVIEW_STATE_SIGNED_OFF]) == [clean]
    assert names(review_states=[REVIEW_STATE_IN_PROGRESS, REVIEW_STATE_NOT_STARTED]) == [broken, unseen]
    for listed in client.list():
        whole = client.get(listed.name)
        assert (listed.review, listed.condition) == (whole.review, whole.condition)
        assert not listed.observations


def test_pages_in_either_order_miss_and_repeat_nothing(server, store, project, token, client):
    seed_many(store, project, 230)
    worst = list(client.list(worst_first=True))
    scores = [worst_first_score(one) for one in worst]
    assert scores == sorted(scores, reverse=True)
    assert len({one.name for one in worst}) == len(worst) == 230
    assert sorted(one.name for one in client.list()) == sorted(one.name for one in worst)
    request = ListInspectionsRequest(order=LIST_ORDER_WORST_FIRST)
    request.page_token = server.call(token, "ListInspections", ListInspectionsRequest()).next_page_token
    with pytest.raises(ApiError, match="same filters"):
        server.call(token, "ListInspections", request)


def test_a_worker_brings_lists_up_to_its_code_tables(tmp_path, result):
    (tmp_path / "labels.csv").write_text("label,kind\nrupture,feature\nobstacle,feature\n")
    server = Server(tmp_path / "server", "--code-tables", tmp_path, "--backend", "onnxruntime")
    with closing(Store(server.data)) as store:
        names = [seed(store, "default", one) for one in (analysed(gaps=[gap(0, 30)]), result)]
        before = store.inspections.page("default", Search(worst_first=True), None, 2)
    assert [one.name for one in before] == names[::-1]
    with server:
        client = server.client(server.token())
        eventually(lambda: [one.name for one in client.list(worst_first=True)] == names)
        assert next(client.list()).condition == client.get(names[1]).condition
