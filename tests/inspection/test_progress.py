import threading
import time

import av
import cv2
import pytest

from clips import frames_of, write_clip
from pipesight_services.video import timeline

FPS, SOUND, BLANKED = 5, 60, 3500


@pytest.fixture(scope="module")
def clip(survey, tmp_path_factory):
    pictures = [cv2.resize(one, (128, 96)) for one in frames_of(survey[0])[:SOUND]]
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return write_clip(path, pictures + pictures[-1:] * (BLANKED + SOUND), FPS)


def blanked(clip, first, folder):
    with av.open(clip) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    data, start, end = bytearray(clip.read_bytes()), places[first], places[first + BLANKED]
    data[start:end] = bytes(end - start)
    (path := folder / "blanked.mp4").write_bytes(data)
    return path


@pytest.mark.parametrize("first", [0, SOUND], ids=["at the start", "on the way"])
def test_an_undecodable_stretch_can_be_cancelled(pipeline, clip, tmp_path, first):
    told = []

    def cancel_when_stalled(done, total):
        told.append(done)
        if told.count(done) == 2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        pipeline.analyze(blanked(clip, first, tmp_path), cancel_when_stalled)
    assert max(told) <= first / FPS + 1


def test_a_failure_does_not_wait_for_the_end_of_an_undecodable_stretch(pipeline, clip, tmp_path, monkeypatch):
    read, stalled, failed, packets = [], threading.Event(), threading.Event(), timeline.PacketSource.__iter__

    def slowly(source):
        for packet in packets(source):
            read.append(packet)
            if len(read) > 1000:
                stalled.set()
                time.sleep(0.002)
            yield packet

    def fail(done, total):
        if not failed.is_set():
            assert stalled.wait(30)
            failed.set()
            raise InterruptedError

    monkeypatch.setattr(timeline.PacketSource, "__iter__", slowly)
    with pytest.raises(InterruptedError):
        pipeline.analyze(blanked(clip, SOUND, tmp_path), fail)
    assert 1000 < len(read) < BLANKED
