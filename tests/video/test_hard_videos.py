import os
import struct

import av
import numpy as np
import pytest

from clips import write_clip
from hard_inputs import VIDEOS, Seen, video, write
from pipesight_services.errors import InputError
from pipesight_services.video.coverage import measure_coverage


@pytest.mark.parametrize("name", VIDEOS)
def test_a_hard_video_gives_its_true_coverage_or_a_refusal(name, read, tmp_path):
    path, expected = write(VIDEOS, name, tmp_path), VIDEOS[name][1]
    if not isinstance(expected, Seen):
        with pytest.raises(InputError, match=expected):
            read(path)
        return

    reader, samples = read(path)

    duration = reader.info.duration
    seen = measure_coverage(duration, reader.gaps).seen_fraction * duration
    assert (duration, seen) == pytest.approx(tuple(expected), abs=0.4)
    assert len(samples) >= 3 * seen - 1


def test_a_join_is_found_in_a_file_whose_name_is_not_utf8(read, tmp_path):
    path = write(VIDEOS, "joined.mp4", tmp_path).rename(tmp_path / os.fsdecode(b"Stra\xdfe.mp4"))
    assert read(path)[0].info.duration == pytest.approx(8, abs=0.4)


def test_a_reference_to_another_file_is_not_followed(read, tmp_path):
    content = video("mov")
    (tmp_path / "other.mov").write_bytes(content)
    # An alias record: one folder up from the file, and one down.
    alias = bytes(130) + struct.pack(">HH16xHH", 1, 1, 2, 10) + b":other.mov\xff\xff\0\0"
    entry = struct.pack(">I4s4x", 12 + len(alias), b"alis") + alias
    own = content.rindex(b"url ") - 4
    referring = bytearray(content[:own] + entry + content[own + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        start = referring.rindex(box) - 4
        struct.pack_into(">I", referring, start, struct.unpack_from(">I", referring, start)[0] + len(alias))
    (path := tmp_path / "a.mov").write_bytes(referring)

    with av.open(path, container_options={"enable_drefs": "1"}) as followed:
        assert next(followed.decode(video=0))
    with pytest.raises(InputError, match="no picture"):
        read(path)


def test_blank_tape_shows_progress_and_can_be_cancelled(pipeline, tmp_path):
    blank = write_clip(tmp_path / "blank.mp4", [np.zeros((120, 160, 3), np.uint8)] * 30, 3)

    def cancel_half_way(done, total):
        if done >= total / 2:
            raise TimeoutError(done)

    with pytest.raises(TimeoutError, match=r"^5\.0$"):
        pipeline.analyze(blank, cancel_half_way)
