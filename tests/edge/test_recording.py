"""From frames, through the spool, to what the gateway's reader makes of the video."""

import os
import random
import shutil
import time
from dataclasses import replace
from itertools import islice, pairwise
from types import SimpleNamespace

import av
import pytest

from numbered_pictures import numbered, numbers_in, write_numbered
from pipesight_services.edge import assembly, recording
from pipesight_services.edge import recorder as recorder_module
from pipesight_services.edge.assembly import assemble
from pipesight_services.edge.camera import camera_frames
from pipesight_services.edge.capture import capture_file
from pipesight_services.edge.pictures import Pictures
from pipesight_services.edge.playback import Playback
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.room import measure_room
from pipesight_services.edge.segments import read_segment
from pipesight_services.edge.spool import Manifest, Spool, open_spool
from pipesight_services.errors import SettingsError
from pipesight_services.video.coverage import measure_coverage
from pipesight_services.video.reader import VideoReader


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """The recording's monotonic clock moves only when a test moves it."""
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(recording, "time", SimpleNamespace(monotonic=lambda: now.seconds, time=time.time))
    monkeypatch.setattr(recording, "SEGMENT_SECONDS", 2)
    return now


def begin(spool, notices, frames=(), **manifest):
    recorder = Recorder(
        spool, Manifest(**{"source": "rtsp://cam", "node": "van", "live": True} | manifest), notices
    )
    recorder.begin()
    for coded in frames:
        recorder.write(coded)
    return recorder


def read(video):
    with VideoReader(video) as reader:
        list(reader.samples(3))
    gaps = measure_coverage(reader.info.duration, reader.gaps).gaps
    return SimpleNamespace(
        info=reader.info,
        gaps=[(round(gap.start, 2), round(gap.end, 2)) for gap in gaps],
        frames=numbers_in(video),
        numbers=[number for _, number in numbers_in(video)],
    )


def delivered(spool):
    surveys = [survey for survey in spool.surveys() if survey.manifest.closed]
    for survey in surveys:
        assemble(survey)
    return [read(survey.video) for survey in surveys]


def after_power_loss(spool, notices, target, seconds_ago=5):
    """The spool as it is on disk now, with nothing closed."""
    shutil.copytree(spool.folder, target)
    for path in target.rglob("*.mkv"):
        os.utime(path, (time.time() - seconds_ago,) * 2)
    return Spool(target, notices)


def test_an_unbroken_survey_is_the_cameras_own_bytes_with_no_gap(spool, notices, frames):
    begin(spool, notices, frames).end()
    [video] = delivered(spool)
    assert (video.numbers, video.gaps, video.info.duration) == (list(range(80)), [], pytest.approx(8))
    with av.open(next(spool.surveys()).video) as container:
        assert [bytes(packet) for packet in container.demux() if packet.size] == [one.data for one in frames]


def test_a_lost_camera_is_a_gap_at_the_start_in_the_middle_and_at_the_end(spool, notices, frames, clock):
    recorder = begin(spool, notices)
    for away, piece in ((1.5, frames[:20]), (0, frames[37:60]), (2, ())):
        recorder.lose_camera()
        clock.seconds += away
        for coded in piece:
            recorder.write(coded)
    recorder.end()
    [video] = delivered(spool)
    assert video.gaps == [(0, 1.5), (3.5, 4), (6, 8)]
    assert video.numbers == [0, *range(20), *range(40, 60)]
    assert video.info.duration == pytest.approx(8)


def test_a_camera_that_has_only_fallen_silent_leaves_a_gap_at_the_end(spool, notices, frames, clock):
    recorder = begin(spool, notices, frames[:20])
    clock.seconds += 1
    recorder.end()
    assert delivered(spool)[0].gaps == [(2, 3)]


@pytest.mark.parametrize("seed", range(6))
def test_every_run_of_lost_frames_lies_in_a_gap(spool, notices, frames, clock, seed):
    chance, recorder, index = random.Random(seed), begin(spool, notices, frames[:10]), 10
    while index < len(frames):
        if chance.random() < 0.06:
            index += chance.randint(6, 12)
            if chance.random() < 0.5:
                recorder.lose_camera()
                clock.seconds += chance.uniform(0, 3)
        else:
            recorder.write(frames[index])
            index += 1
    recorder.end()
    [survey] = spool.surveys()
    assemble(survey)
    gaps, by_data = read(survey.video).gaps, {one.data: round(one.time * 10) for one in frames}
    with av.open(survey.video) as container:
        kept = sorted(
            (packet.pts / 1000, by_data[bytes(packet)]) for packet in container.demux() if packet.size
        )
    holes = [(a[0] + 0.1, b[0]) for a, b in pairwise(kept) if b[1] - a[1] > 2]
    assert holes
    for start, end in holes:
        assert any(gap[0] <= start + 0.01 and end - 0.01 <= gap[1] for gap in gaps), (start, end, gaps)


@pytest.mark.parametrize("torn", [0, 1, 700, 10**9])
def test_a_survey_goes_on_after_a_power_loss(spool, notices, frames, tmp_path, torn):
    recorder = begin(spool, notices, frames[:39])
    survived = after_power_loss(spool, notices, tmp_path / "later")
    recorder.end()
    last = max(survived.folder.rglob("segment-*"))
    content, stamp = last.read_bytes(), last.stat().st_mtime
    last.write_bytes(content[: max(len(content) - torn, 0)])
    os.utime(last, (stamp, stamp))

    begin(survived, notices, frames[50:]).end()
    [video] = delivered(survived)
    before = [frame for frame in video.frames if frame[1] < 40]
    assert len(before) >= (20 if torn == 10**9 else 32)
    assert video.numbers[-30:] == list(range(50, 80))
    assert video.gaps[0][0] <= before[-1][0] + 0.11
    assert video.gaps[-1][1] == pytest.approx(video.frames[-30][0], abs=0.011)
    assert video.frames[-30][0] - before[-1][0] >= 5


@pytest.mark.parametrize(
    ("seconds_ago", "source"), [(3600, "rtsp://cam"), (-(10**8), "rtsp://cam"), (5, "rtsp://other")]
)
def test_an_old_survey_is_closed_with_a_gap_and_not_continued(
    spool, notices, frames, tmp_path, seconds_ago, source
):
    recorder = begin(spool, notices, frames[:39])
    survived = after_power_loss(spool, notices, tmp_path / "later", seconds_ago)
    recorder.end()
    begin(survived, notices, frames[50:], source=source).end()
    old, new = sorted(delivered(survived), key=lambda video: video.numbers)
    assert (new.numbers, new.gaps) == (list(range(50, 80)), [])
    assert old.gaps[-1][1] == pytest.approx(old.info.duration, abs=0.01)
    assert old.gaps[-1][1] - old.frames[-1][0] >= 0.5


def test_a_segment_that_the_card_has_lost_is_a_gap_even_in_a_file(spool, notices, frames):
    begin(spool, notices, frames, live=False).end()
    next(spool.surveys()).segment_path(1).write_bytes(bytes(5000))
    assert delivered(spool)[0].gaps == [(2, 4)]
    assert next(spool.surveys()).segment_path(0).exists()


def test_a_survey_that_starts_between_key_frames_loses_nothing(spool, notices, frames):
    recorder = begin(spool, notices, frames[:25])
    recorder.start({"pipe": {"id": "B"}})
    for coded in frames[25:]:
        recorder.write(coded)
    recorder.end()
    second = max(delivered(spool), key=lambda video: video.numbers)
    assert (second.numbers, second.gaps) == (list(range(20, 80)), [])


def test_a_pipe_that_the_camera_never_showed_is_all_gap(spool, notices, clock):
    recorder = begin(spool, notices)
    recorder.end()
    next(spool.surveys()).remove()
    recorder.start({})
    clock.seconds += 30
    recorder.end()
    assert delivered(spool)[0].gaps == [(0, 30)]


def test_only_the_operator_ends_what_the_operator_began(spool, notices, frames):
    recorder = begin(spool, notices, frames[:5])
    recorder.start({"reference": "kept"})
    recorder.finish(cut_short=True)
    assert begin(spool, notices).recording.survey.manifest.details == {"reference": "kept"}


def test_an_endless_survey_is_split_with_no_frame_lost(spool, notices, frames, monkeypatch):
    monkeypatch.setattr(recorder_module, "_LONGEST_SECONDS", 4.5)
    begin(spool, notices, frames).end()
    assert sorted((video.numbers, video.gaps) for video in delivered(spool)) == [
        (list(range(50)), []),
        (list(range(50, 80)), []),
    ]


def test_a_filling_disk_warns_first_and_then_leaves_a_gap(spool, notices, frames, clock, monkeypatch):
    recorder = begin(spool, notices)
    for free, piece, warning in (
        (10**11, 0, ""),
        (10**8, 20, "NEARLY FULL"),
        (1000, 40, "NOT RECORDING"),
        (10**11, 60, ""),
    ):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        measure_room(spool, recorder, 0, notices)
        assert warning in notices.current()["disk"] if warning else not notices.current()
        for coded in frames[piece : piece + 20]:
            clock.seconds += 0.1
            recorder.write(coded)
    recorder.end()
    [video] = delivered(spool)
    assert (video.numbers, video.gaps) == ([*range(40), *range(60, 80)], [(4, 6.1)])


@pytest.mark.parametrize(("codec", "pixels"), [("rawvideo", "yuyv422"), ("mjpeg", "yuvj422p")])
def test_what_a_capture_device_sends_is_encoded(spool, notices, tmp_path, codec, pixels):
    with av.open(write_numbered(tmp_path / "device.nut", 25, codec=codec, pixels=pixels)) as device:
        begin(spool, notices, camera_frames(device, Pictures())).end()
    [video] = delivered(spool)
    assert (video.numbers, video.gaps, video.info.codec) == (list(range(25)), [], "h264")
    with av.open(next(spool.surveys()).video) as container:
        first = next(container.decode()).to_ndarray(format="rgb24")
    assert first[:16, :192].mean() < 4  # Black is still black, whatever the range was.
    assert first.mean() == pytest.approx(numbered(0).to_ndarray().mean(), abs=3)


def play(spool, notices, file, stop):
    playback = Playback(file)
    recorder = begin(spool, notices, live=False, expected_end=playback.info.duration)
    capture_file(playback, recorder, Pictures(), stop)
    return delivered(spool)[0]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mkv", "libx265"),
        ("a.mov", "mpeg4"),
        ("a.mpg", "mpeg2video"),
        ("a.avi", "mpeg4"),
        ("a.ts", "libx264"),
        ("a.wmv", "wmv2"),
    ],
)
def test_any_file_keeps_its_frames_and_their_times(spool, notices, tmp_path, at_once, name, codec):
    options = (
        {"x265-params": "log-level=none:pools=none", "preset": "ultrafast"} if codec == "libx265" else {}
    )
    video = play(spool, notices, write_numbered(tmp_path / name, 30, 25, codec, options=options), at_once)
    assert video.frames == [(pytest.approx(number / 25, abs=0.002), number) for number in range(30)]
    assert video.gaps == []


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4")])
def test_a_file_that_is_cut_off_still_ends_in_a_gap(spool, notices, tmp_path, at_once, name, codec):
    index_first = {"movflags": "faststart"} if name == "a.mp4" else {}
    file = write_numbered(tmp_path / name, 60, codec=codec, container_options=index_first)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    video = play(spool, notices, file, at_once)
    assert video.gaps[0][0] <= video.frames[-1][0] + 0.11 < 4.5
    assert video.gaps[-1][1] == pytest.approx(6, abs=0.3)


def test_a_delivered_video_that_is_played_again_keeps_its_gaps(spool, notices, frames, tmp_path, at_once):
    begin(spool, notices, frames[:10] + frames[20:40]).end()
    assert delivered(spool)[0].gaps == [(1, 2)]
    [survey] = spool.surveys()
    file = survey.video.rename(tmp_path / "again.mkv")
    survey.remove()
    assert play(spool, notices, file, at_once).gaps == [(1, 2)]


def test_a_file_that_is_interrupted_ends_in_a_gap_as_long_as_its_rest(spool, notices, frames):
    begin(spool, notices, frames[:20], live=False, expected_end=8).finish(cut_short=True)
    assert delivered(spool)[0].gaps == [(2, 8)]


def test_a_survey_of_another_format_is_reported_and_kept(spool, notices, frames):
    begin(spool, notices, frames[:10]).end()
    [survey] = spool.surveys()
    replace(survey, manifest=survey.manifest.model_copy(update={"format_version": 2})).save()
    assert not list(spool.surveys())
    assert "format 2" in notices.current()[survey.id]
    assert survey.segment_path(0).exists()


def test_two_agents_cannot_share_a_spool(spool, notices, tmp_path):
    with pytest.raises(SettingsError, match="another agent"), open_spool(tmp_path, notices):
        pass


def test_a_segment_that_reads_short_the_second_time_is_not_joined_as_whole(
    spool, notices, frames, monkeypatch
):
    begin(spool, notices, frames).end()
    [survey] = spool.surveys()
    with monkeypatch.context() as patch:
        patch.setattr(assembly, "read_segment", lambda path: islice(read_segment(path), 5))
        with pytest.raises(OSError, match="read differently"):
            assemble(survey)
    assert [len(video.frames) for video in delivered(spool)] == [len(frames)]
