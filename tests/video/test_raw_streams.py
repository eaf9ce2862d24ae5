"""A raw stream has no timestamps or index to show what was lost from it."""

import random

import av
import numpy as np
import pytest

from archive_forms import Form
from pipesight_services.video.coverage import GapReason, measure_coverage

SECONDS, RATE, KEY_EVERY = 8, 25, 25
RAW = {
    "h264": Form(
        "a.h264", options={"crf": "12", "preset": "superfast", "x264-params": "keyint=25:scenecut=0"}
    ),
    "h265": Form(
        "a.hevc",
        "libx265",
        {"crf": "8", "preset": "ultrafast", "x265-params": "log-level=none:keyint=25:pools=none"},
    ),
    "mpeg2": Form("a.m2v", "mpeg2video", {"g": "25", "bf": "2", "qmax": "4"}, format="mpeg2video"),
    "mpeg4": Form("a.m4v", "mpeg4", {"g": "25", "qmax": "4"}, format="m4v"),
}


def grain(seconds):
    """Every picture costs about as many bytes."""
    chance = np.random.default_rng(0)
    for time in np.arange(seconds * RATE) / RATE:
        yield (
            time,
            time + 1 / RATE,
            av.VideoFrame.from_ndarray(chance.integers(100, 156, (120, 160, 3), np.uint8)),
        )


@pytest.fixture(scope="module", params=RAW)
def sound(request, tmp_path_factory):
    return RAW[request.param].save(grain(SECONDS), tmp_path_factory.mktemp("raw"))


def coverage_of(read, path, data):
    path.write_bytes(data)
    reader, _ = read(path)
    return measure_coverage(reader.info.duration, reader.gaps)


def test_a_sound_one_has_no_gap(sound, read):
    assert read(sound)[0].gaps == []


@pytest.mark.parametrize("filler", [bytes, random.Random(0).randbytes], ids=["blank", "noise"])
@pytest.mark.parametrize("start", [0, 0.4, 0.7])
def test_an_overwritten_stretch_counts_as_unseen(sound, start, filler, read, tmp_path):
    data = bytearray(sound.read_bytes())
    first, length = int(start * len(data)), int(0.3 * len(data)) + 1
    data[first : first + length] = filler(length)

    assert 0.4 < coverage_of(read, tmp_path / sound.name, data).seen_fraction < 0.75


def test_the_pictures_before_the_first_key_frame_are_a_gap(read, tmp_path):
    path = RAW["h264"].save(grain(3), tmp_path)
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux()]

    (gap,) = coverage_of(read, path, path.read_bytes()[places[5] :]).gaps

    assert (gap.start, gap.end, gap.reason) == (
        0,
        pytest.approx((KEY_EVERY - 5) / RATE),
        GapReason.UNDECODABLE,
    )


def test_the_padding_of_a_constant_bit_rate_is_no_loss(read, tmp_path):
    path = RAW["mpeg2"].save(grain(1), tmp_path)
    picture_start = b"\0\0\1\0"
    before, _, last = path.read_bytes().rpartition(picture_start)
    assert not coverage_of(read, path, before + bytes(70_000) + picture_start + last).gaps


def test_a_loss_that_the_clock_shows_is_counted_once(read, tmp_path):
    path = RAW["mpeg4"].save(grain(20), tmp_path)
    data = path.read_bytes()
    quarter = len(data) // 4
    path.write_bytes(data[:quarter] + bytes(2 * quarter) + data[3 * quarter :])
    assert read(path)[0].info.duration == pytest.approx(20, abs=0.5)
