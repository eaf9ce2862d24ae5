"""A closed survey becomes exactly one inspection, and leaves the spool only then."""

import threading
from contextlib import closing

import pytest

from gateway_server import Server, eventually, state
from pipesight_services.edge import courier
from pipesight_services.edge.assembly import assemble
from pipesight_services.edge.link import Link
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.spool import Manifest, Survey
from pipesight_services.gateway.scopes import Scope


class PowerLoss(BaseException):
    pass


@pytest.fixture
def survey(spool, notices, frames):
    recorder = Recorder(
        spool, Manifest(source="a.mp4", node="van", live=False, details={"reference": "7"}), notices
    )
    recorder.begin()
    for coded in frames:
        recorder.write(coded)
    recorder.end()
    [closed] = spool.surveys()
    assemble(closed)
    assert closed.manifest.size_bytes > 256 << 10  # More than the first chunk.
    return closed


@pytest.fixture
def deliver(spool, notices, monkeypatch):
    def run(server, token, chunks=None):
        """Loses power before the chunk after that many. Returns the offsets of those that were sent."""
        monkeypatch.setenv("PIPESIGHT_TOKEN", token)
        link, offsets = Link(server.address, None, "van", notices), []
        call = link.call

        def counted(method, request, seconds):
            if hasattr(request, "offset"):
                if len(offsets) == chunks:
                    raise PowerLoss
                offsets.append(request.offset)
            return call(method, request, seconds)

        link.call = counted
        (at_once := threading.Event()).set()
        with closing(link.channel):
            courier.Courier(spool, link, notices).run(at_once)
        return offsets

    return run


def test_a_power_loss_during_the_upload_or_just_after_it_repeats_nothing(
    gateway, project, survey, deliver, monkeypatch
):
    token = gateway.token(project, Scope.EDGE)
    with pytest.raises(PowerLoss):
        deliver(gateway, token, chunks=1)
    assert survey.video.exists()

    def fail(_):
        raise PowerLoss

    with monkeypatch.context() as patch:
        patch.setattr(Survey, "remove", fail)
        with pytest.raises(PowerLoss):
            deliver(gateway, token)
    assert deliver(gateway, token) == []
    assert not survey.folder.exists()
    client = gateway.client(gateway.token(project))
    [inspection] = client.list()
    assert (inspection.reference, inspection.source) == ("7", "a.mp4 on van")
    assert client.wait(inspection.name).coverage.seen_fraction == 1


def test_a_refused_token_and_a_cancelled_upload_delete_nothing(
    gateway, project, survey, deliver, notices, monkeypatch
):
    monkeypatch.setattr(courier, "_LAST_TRIES_SECONDS", 0)
    deliver(gateway, "pst_wrong")
    assert "unknown or revoked" in notices.current()["link"]
    client = gateway.client(token := gateway.token(project))
    with pytest.raises(PowerLoss):
        deliver(gateway, token, chunks=1)
    client.cancel(next(client.list()).name)
    deliver(gateway, token)
    assert "stays spooled" in notices.current()[survey.id]
    assert survey.video.exists()


def test_a_video_that_the_card_has_changed_is_still_delivered(gateway, project, survey, deliver):
    content = bytearray(survey.video.read_bytes())
    content[len(content) // 2] ^= 1
    survey.video.write_bytes(content)
    deliver(gateway, gateway.token(project))
    assert not survey.folder.exists()
    assert next(gateway.client(gateway.token(project)).list()).upload.received_bytes == len(content)


def test_an_upload_that_expired_while_the_van_was_away_starts_afresh(tmp_path, survey, deliver):
    with Server(tmp_path / "gateway", "--upload-idle-hours", 0.0005) as server:
        client = server.client(token := server.token())
        with pytest.raises(PowerLoss):
            deliver(server, token, chunks=1)
        eventually(lambda: state(next(client.list())) == "FAILED")
        eventually(lambda: deliver(server, token) is None or not survey.folder.exists())
        assert next(client.list()).upload.received_bytes == survey.manifest.size_bytes
