"""Whatever ends the server's processes, each inspection finishes exactly once."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from gateway_faults import with_fault
from gateway_receiver import Receiver
from gateway_server import PATIENCE, Server, eventually, pipesight, short_survey, state
from pipesight import InspectionError
from pipesight_services.gateway.jobs.analysis import MOST_TRIES
from pipesight_services.inspection.analyzer import Analyzer


@pytest.fixture(autouse=True)
def _own_upload_journal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return short_survey(tmp_path_factory)


@pytest.fixture(scope="module")
def findings(video, tmp_path_factory):
    return Analyzer().analyze(video, tmp_path_factory.mktemp("embedded")).findings


def test_an_upload_resumes_where_a_kill_broke_it(tmp_path, video, findings):
    padded = tmp_path / "padded.mp4"
    padded.write_bytes(video.read_bytes() + (3_000_008).to_bytes(4, "big") + b"free" + os.urandom(3_000_000))
    offsets = []
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as pool:

        def kill_at_the_third_chunk(inspection):
            if state(inspection) == "UPLOADING":
                offsets.append(inspection.upload.received_bytes)
                if len(offsets) == 3:
                    server.kill()
                    pool.submit(server.start)

        client = server.client(server.token())
        inspection = client.analyze(padded, on_change=kill_at_the_third_chunk)
        assert offsets[:4] == [0, 256 << 10, 768 << 10, 768 << 10]
        assert inspection.findings == findings
        assert [one.name for one in client.list()] == [inspection.name]


def test_analyses_and_webhooks_outlive_a_kill(tmp_path, video, findings):
    with (
        Receiver(usual_status=503) as receiver,
        Server(tmp_path, "--webhooks", receiver.config(tmp_path)) as server,
    ):
        client = server.client(server.token())
        done = client.analyze(video).name
        running = client.submit(with_fault(video, "stall", tmp_path / "stall.mp4")).name
        eventually(lambda: state(client.get(running)) == "RUNNING")
        queued = client.submit(video).name
        server.kill()
        receiver.usual_status = 204
        server.end_fault("stall")
        server.start()

        names = {done, running, queued}
        assert [client.wait(name).findings for name in names] == [findings] * 3
        eventually(
            lambda: (
                {one["event"]["data"]["name"] for one in receiver.deliveries if one["status"] == 204} == names
            )
        )
        assert [len(receiver.event_ids(name)) for name in names] == [1, 1, 1]
        eventually(lambda: [server.log.count(f"{name} succeeded") for name in names] == [1, 1, 1])

    with closing(sqlite3.connect(server.data / "jobs.sqlite")) as jobs:
        assert jobs.execute("SELECT DISTINCT serialization FROM workflow_status").fetchall() == [
            ("portable_json",)
        ]


def test_a_video_that_kills_its_worker_fails_and_takes_no_other_with_it(tmp_path, video, findings):
    worker = Server(tmp_path, "--jobs", 2, role="worker")
    with Server(tmp_path, role="gateway") as gateway:
        client = gateway.client(gateway.token())
        poison = client.submit(with_fault(video, "crash", tmp_path / "crash.mp4")).name
        others = [client.submit(video).name for _ in range(2)]
        try:
            for _ in range(MOST_TRIES):
                worker.launch()
                assert worker.process.wait(PATIENCE) == -signal.SIGKILL
            worker.start()
            with pytest.raises(InspectionError, match=f"died on each of {MOST_TRIES} tries") as failure:
                client.wait(poison)
            assert failure.value.reason == "WORKER_CRASHED"
            assert [client.wait(name).findings for name in others] == [findings] * 2

            twin = pipesight("serve", "worker", "--data-dir", gateway.data, "--worker-id", "main")
            assert twin.returncode == 1
            assert "worker 'main' already runs" in twin.stderr
        finally:
            worker.kill()


def test_sigterm_finishes_the_analysis_in_hand_and_begins_no_other(tmp_path, video, findings):
    worker = Server(tmp_path, "--drain-seconds", PATIENCE, role="worker")
    with Server(tmp_path, role="gateway") as gateway, worker:
        client = gateway.client(gateway.token())
        running = client.submit(with_fault(video, "stall", tmp_path / "stall.mp4")).name
        eventually(lambda: state(client.get(running)) == "RUNNING")
        queued = client.submit(video).name
        worker.terminate()
        eventually(lambda: "stopping" in worker.log)
        worker.end_fault("stall")
        assert worker.process.wait(PATIENCE) == 0
        assert (state(client.get(running)), client.get(running).findings) == ("SUCCEEDED", findings)
        assert state(client.get(queued)) == "QUEUED"


def test_sigterm_hands_a_long_analysis_to_another_worker_while_its_caller_waits(tmp_path, video, findings):
    with Server(tmp_path, "--drain-seconds", 0) as server, ThreadPoolExecutor(1) as pool:
        client, states = server.client(server.token()), []
        stalling = with_fault(video, "stall", tmp_path / "stall.mp4")
        waiting = pool.submit(client.analyze, stalling, on_change=lambda one: states.append(state(one)))
        eventually(lambda: "RUNNING" in states)
        server.terminate()
        assert server.process.wait(PATIENCE) == 0
        with closing(sqlite3.connect(server.data / "pipesight.sqlite")) as database:
            assert database.execute("SELECT state, tries FROM inspections").fetchall() == [("QUEUED", 0)]

        server.end_fault("stall")
        server.options += ["--worker-id", "successor"]
        server.start()
        assert waiting.result().findings == findings
        assert "Traceback" not in server.log
