"""Reviews, sessions and playable copies, across two gateways on PostgreSQL and S3."""

import json
from concurrent.futures import ThreadPoolExecutor

from gateway_server import eventually
from pipesight import ApiError
from pipesight.v1.review_edit_pb2 import Edit
from pipesight.v1.review_pb2 import REVIEW_STATE_SIGNED_OFF
from reviewing import Reviewer, fetch, sign_in


def test_two_gateways_share_one_review(new_site, video):
    site = new_site()
    first, second = site.start((None,), ("gateway",))
    token = first.token()
    clients = [first.client(token), second.client(token)]
    name = clients[0].analyze(video, reference="Straße 100%").name

    def add(number):
        edit = Edit(add={"label": "roots", "key_time": {"seconds": 1 + number}, "remark": "a\0b"})
        try:
            return clients[number % 2].review(name, "1.0", edit).entry.number
        except ApiError as error:
            return error.reason

    with ThreadPoolExecutor() as pool:
        assert sorted(map(str, pool.map(add, range(4)))) == ["1", *["ETAG_MISMATCH"] * 3]

    def is_ready(server):
        return json.loads(server.post(token, "PreparePlayableCopy", {"name": name}).content)["ready"]

    eventually(lambda: [is_ready(first), is_ready(second)] == [True, True])
    part = fetch(second, "GET", f"/v1/{name}/files/video.mp4", range="bytes=4-7", **sign_in(first, token))
    assert (part.status, part.content) == (206, b"ftyp")

    reviewer = Reviewer(clients[1], name)
    added = reviewer.edit(add={"label": "roots", "key_time": {"seconds": 8}}).observation
    signed = reviewer.finish()
    clients[0].reanalyze(name)
    assert clients[0].wait(name).review.sign_off == signed.review.sign_off
    assert clients[0].export(name, "isybau")
    assert clients[0].read_file(name, added.key_frame).startswith(b"\xff\xd8")
    filters = {"search": "STRASSE 0%", "review_states": [REVIEW_STATE_SIGNED_OFF], "worst_first": True}
    assert [one.name for one in clients[1].list(**filters)] == [name]
    clients[1].delete(name)
    assert site.rows("SELECT 1 FROM trail UNION ALL SELECT 1 FROM decisions") == []
