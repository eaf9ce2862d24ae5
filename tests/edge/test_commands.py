"""`pipesight edge` and its page, as a user meets them."""

import json
import re

import pytest

from clips import write_clip
from edge_agent import Agent, get, picture_of_a_defect, series
from gateway_server import eventually, pipesight
from numbered_pictures import write_numbered
from pipesight.v1.inspection_pb2 import DIRECTION_UPSTREAM
from pipesight.wording import seconds
from pipesight_services.gateway.scopes import Scope

JSON = {"content_type": "application/json"}


def test_a_file_stays_spooled_offline_and_the_next_run_delivers_both(
    gateway, project, tmp_path, tmp_path_factory
):
    # It plays in real time, and an alert takes several looks, which a busy gateway is slow to give.
    video = write_clip(tmp_path / "a.mp4", [picture_of_a_defect(tmp_path_factory)] * 36, 4)
    data, token = (
        ("--data-dir", tmp_path / "van", "--alert-confidence", 0.01),
        gateway.token(project, Scope.EDGE),
    )
    offline = pipesight("edge", video, *data, "--page-port", 0)
    assert offline.returncode == 0, offline.stderr
    assert "stays spooled" in offline.stderr

    online = pipesight("edge", "--server", gateway.address, video, *data, "--detect", "server", token=token)
    assert online.returncode == 0, online.stderr
    assert online.stderr.count("is delivered") == 2
    assert not list((tmp_path / "van").rglob("*.mkv"))
    for done in (offline, online):
        assert re.fullmatch(r"(ALERT 0:0\d \w+, confidence [01]\.\d\d\n){1,3}", done.stdout), done.stderr

    client = gateway.client(gateway.token(project))
    direct = client.analyze(video)
    for listed in list(client.list())[1:]:
        inspection = client.wait(listed.name)
        assert (inspection.findings, inspection.coverage) == (direct.findings, direct.coverage)


@pytest.fixture(scope="module")
def long_clip(tmp_path_factory):
    return write_numbered(
        tmp_path_factory.mktemp("long") / "long.mp4", 600, fps=2, options={"preset": "ultrafast"}
    )


def test_the_operator_starts_and_ends_a_pipe_and_a_killed_agent_leaves_a_gap(
    gateway, project, tmp_path, long_clip
):
    token = gateway.token(project, Scope.EDGE)
    with Agent(tmp_path, long_clip, "--server", gateway.address, token=token) as agent:
        eventually(lambda: agent.status()["watching"] and agent.status()["link_up"])
        assert "not recording" in agent.control("end", "--pipe-id", "first").stdout
        assert "no survey" in agent.control("end").stderr
        assert "diameter_mm" in agent.control("start", "--diameter-mm", 0).stderr
        started = agent.control(
            "start", "--pipe-id", "\x1b[2J<b>", "--direction", "upstream", "--diameter-mm", 300
        )
        assert "\\x1b[2J<b>" in started.stdout
        eventually(lambda: "is delivered" in agent.log and agent.status()["survey"]["seconds"] > 3)
        assert json.loads(agent.control("status", "--json").stdout)["camera_up"]
        now = series(agent.metrics)
        for name in (
            "frames_total",
            "backlog_bytes",
            "spool_free_bytes",
            "camera_up",
            "last_contact_timestamp_seconds",
        ):
            assert now[f"pipesight_edge_{name}"] > 0
    assert "no agent is running" in agent.control("status").stderr

    assert (
        pipesight(
            "edge", "deliver", "--data-dir", agent.data, "--server", gateway.address, token=token
        ).returncode
        == 0
    )
    client = gateway.client(gateway.token(project))
    killed, ended = (client.wait(listed.name) for listed in client.list())
    assert (ended.pipe.id, ended.coverage.seen_fraction) == ("first", 1)
    assert (killed.pipe.id, killed.pipe.direction, killed.pipe.diameter_mm) == (
        "\x1b[2J<b>",
        DIRECTION_UPSTREAM,
        300,
    )
    [gap] = killed.coverage.gaps
    assert seconds(gap.start) >= 1
    assert seconds(gap.end) == seconds(killed.video.duration) > 60  # The rest of the file.


def test_the_page_answers_only_this_machine_and_only_sound_requests(tmp_path, long_clip):
    with Agent(tmp_path, long_clip) as agent:
        survey = agent.status()["survey"]["id"]
        own = f"http://{agent.page}"
        for status, body, headers in (
            (403, "{}", {"host": "other.example", "origin": "http://other.example", **JSON}),
            (403, "{}", {"origin": "http://other.example", **JSON}),
            (403, "{}", {"origin": "null", **JSON}),
            (403, "{}", {"origin": "http://127.0.0.1:1", **JSON}),
            (415, "{}", {"content_type": "text/plain"}),
            (413, " " * 20_000, JSON),
            (400, "{", JSON),
            (400, "[]", JSON),
            (400, '{"findings": []}', JSON),
            (400, '{"pipe": {"colour": 1}}', JSON),
            (400, '{"pipe": {"id": "\\u0000"}}', JSON),
            (400, '{"pipe": {"id": "\\ud800"}}', JSON),
        ):
            assert get(agent.page, "/survey/start", "POST", body, **headers).status == status, (body, headers)
        assert get(agent.page, "/survey/end").status == 405
        assert get(agent.page, "/picture.jpg", host="127.0.0.1.other.example").status == 403
        assert "frame-ancestors 'none'" in get(agent.page, "/").headers["content-security-policy"]
        assert agent.status()["survey"]["id"] == survey
        assert get(agent.page, "/survey/start", "POST", "{}", origin=own, **JSON).status == 200
        assert agent.status()["survey"]["id"] != survey


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.mp4"], "absent.mp4: cannot be read"),
        ([__file__], "not a video"),
        (["a.mp4", "rtsp://admin:hunter2@127.0.0.1/"], "one SOURCE"),
        (["a.mp4", "--detect", "server"], "needs --server"),
        (["a.mp4", "--server", "nowhere"], "HOST:PORT"),
        (["a.mp4", "--node", "van 1"], "node must be"),
    ],
)
def test_a_wrong_command_gets_one_line(tmp_path, arguments, cause):
    done = pipesight("edge", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert cause in done.stderr
    assert "hunter2" not in done.stderr
