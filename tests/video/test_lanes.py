"""Several codecs at once, and frames left out, give what one codec gives from every frame."""

import gc
import threading
import weakref
from fractions import Fraction

import av
import numpy as np
import pytest

from archive_forms import Form
from pipesight_services.video import dispatcher
from pipesight_services.video.lane import Lane
from pipesight_services.video.reader import VideoReader
from pipesight_services.video.timeline import slot_of

SECONDS = 5
CLOSED, OPEN = (
    "keyint=23:scenecut=0:bframes=3:b-adapt=0",
    "keyint=24:scenecut=0:bframes=4:b-adapt=0:open-gop=1",
)
H265 = ":log-level=none:pools=none:frame-threads=1"
FORMS = {
    "indexed": (Form("a.mp4", options={"x264-params": CLOSED}), True),
    "transport_stream": (Form("a.ts", options={"x264-params": CLOSED}), True),
    "no_b_frames": (Form("a.mkv", options={"x264-params": "keyint=26:scenecut=0:bframes=0"}), True),
    "h265": (Form("a.mp4", codec="libx265", options={"x265-params": CLOSED + ":open-gop=0" + H265}), True),
    "open_groups": (Form("a.mp4", options={"x264-params": OPEN}), False),
    "rolling_refresh": (Form("a.ts", options={"x264-params": "keyint=20:intra-refresh=1:scenecut=0"}), False),
    "h265_open_groups": (Form("a.mkv", codec="libx265", options={"x265-params": OPEN + H265}), False),
}


@pytest.fixture
def sent(monkeypatch):
    """The lane of every packet, on a machine of three cores."""
    lanes, send = [], Lane.send
    monkeypatch.setattr(dispatcher.cv2, "getNumberOfCPUs", lambda: 3)
    monkeypatch.setattr(
        Lane, "send", lambda lane, *given: (given[0] and lanes.append(lane), send(lane, *given))
    )
    return lanes


@pytest.mark.parametrize("name", FORMS)
def test_the_samples_are_exact(name, clip, read, sent, tmp_path):
    form, restarts = FORMS[name]
    path = clip.save(form, tmp_path, SECONDS)
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    firsts = {slot_of(index / 25, 3): index for index in reversed(range(len(frames)))}

    reader, samples = read(path)

    assert reader.gaps == []
    assert reader.info.duration == pytest.approx(SECONDS, abs=0.05)
    assert [sample.step for sample in samples] == sorted(firsts)
    for sample in samples:
        index = round(sample.time * 25)
        assert index - firsts[sample.step] in (0, 1)
        assert np.array_equal(sample.frame.to_ndarray(), frames[index].to_ndarray())
    assert len(set(sent)) == (3 if restarts else 1)
    assert (len(sent) < len(frames)) == restarts


def test_closing_in_the_middle_stops_every_codec(clip, sent, tmp_path):
    before = set(threading.enumerate())
    path = clip.save(Form("a.mp4", options={"x264-params": CLOSED}, rate=Fraction(25)), tmp_path)
    with VideoReader(path) as reader:
        samples = reader.samples(25)
        next(samples), next(samples), next(samples)
        assert len(set(threading.enumerate()) - before) == 3
    assert set(threading.enumerate()) <= before


def test_a_closed_reader_frees_its_codecs_without_the_garbage_collector(clip):
    gc.disable()
    try:
        with VideoReader(clip.path) as reader:
            list(reader.samples(3))
        parts = [weakref.ref(part) for part in (reader, reader._timeline)]
        del reader
        assert [part() for part in parts] == [None, None]
    finally:
        gc.enable()
