from fractions import Fraction

import av
import numpy as np
import pytest

from archive_forms import FORMS, LATIN_1_TITLE, Form, joined
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.formats import VIDEO_SUFFIXES
from pipesight_services.video.info import SIMULATED_TAG, VideoInfo
from pipesight_services.video.pictures import Converter
from pipesight_services.video.reader import VideoReader

DISPLAY_SIZES = {"mpeg1": (352, 288), "mpeg2_interlaced": (768, 576), "non_square_pixels": (640, 480)}
INTERLACED = {"mpeg2_interlaced", "h264_interlaced", "ten_bit"}


@pytest.mark.parametrize("name", FORMS)
def test_every_archive_form_gives_the_same_pictures(name, clip, read, tmp_path):
    path = FORMS[name](clip.path, tmp_path)
    reader, samples = read(path)

    assert path.suffix.lower() in VIDEO_SUFFIXES
    assert reader.gaps == []
    assert reader.info.duration == pytest.approx(clip.seconds, abs=0.1)
    assert (reader.info.width, reader.info.height) == DISPLAY_SIZES.get(name, (160, 120))
    assert reader.info.interlaced == (name in INTERLACED)
    steps = [0, 3, 4, 10, 13, 31, 33, 35] if name == "irregular_frames" else list(range(36))
    assert [sample.step for sample in samples] == steps
    for sample in samples:
        shown = int(sample.time) if name == "repeated_frames" else sample.time
        # The decoder drops two frames where the size changes.
        slack = 0.08 if name == "resolution_change" and sample.time > 5.9 else 0
        assert clip.error(sample.image, shown + slack) < 6


def test_info_is_known_before_sampling(clip, tmp_path):
    with VideoReader(clip.path) as reader:
        assert reader.info == VideoInfo(12.0, 160, 120, "h264", 25.0, interlaced=False, simulated=False)
    with VideoReader(FORMS["raw_h264"](clip.path, tmp_path)) as reader:
        assert (reader.info.duration, reader.info.frame_rate) == (0, 15)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_simulated_footage_is_recognised(name, clip, read, tmp_path):
    reader, _ = read(clip.save(Form(name, tags={"comment": SIMULATED_TAG}), tmp_path, seconds=0.2))
    assert reader.info.simulated


def test_the_tagged_form_is_not_utf8(clip, tmp_path):
    assert LATIN_1_TITLE.encode("latin-1") in FORMS["latin1_tags"](clip.path, tmp_path).read_bytes()


@pytest.mark.parametrize("frame_rate", [1, 3, 4, 30])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_skipping_frames_changes_no_sample(name, frame_rate, clip, read, tmp_path):
    options = {"crf": "21", "preset": "superfast", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
    path = clip.save(Form(name, options=options, rate=Fraction(frame_rate)), tmp_path)
    first_in_slot = {}
    with av.open(path) as container:
        for index, frame in enumerate(container.decode(video=0)):
            first_in_slot.setdefault(index * 3 // frame_rate, frame)

    _, samples = read(path)

    assert [sample.step for sample in samples] == list(first_in_slot)
    for sample in samples:
        assert np.array_equal(sample.frame.to_ndarray(), first_in_slot[sample.step].to_ndarray())


def test_frames_over_six_seconds_apart_leave_a_gap(clip, read, tmp_path):
    reader, _ = read(clip.save(Form("a.mkv", spacings=(1, 8, 1, 1)), tmp_path))
    assert reader.gaps == [Gap(pytest.approx(1.04), pytest.approx(9), GapReason.MISSING)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
@pytest.mark.parametrize("spacings", [(2, 5, 1), (0.04,) * 30 + (3,) + (0.04,) * 20 + (5.6,)])
def test_a_recorder_that_drops_frames_leaves_no_gap(name, spacings, clip, read, tmp_path):
    reader, _ = read(clip.save(Form(name, spacings=spacings, audio="aac"), tmp_path))
    assert (reader.gaps, reader.info.duration) == ([], pytest.approx(12, abs=0.2))


def test_a_leap_of_an_mpeg_clock_takes_no_time_but_is_marked(clip, read, tmp_path):
    first, second = (Form("a.mpg", "mpeg2video", {}, "vob", first_timestamp=start) for start in (0, 5000))
    reader, samples = read(joined("a.mpg", first, second)(clip.path, tmp_path))

    assert reader.info.duration == pytest.approx(12)
    assert GapReason.MISSING in {gap.reason for gap in reader.gaps}
    assert all(gap.start > 5.5 and gap.end < 6.6 for gap in reader.gaps)
    assert clip.error(samples[-1].image, samples[-1].time) < 6


def test_an_interlaced_frame_shows_one_field(tmp_path, read):
    combed = np.zeros((96, 128, 3), np.uint8)
    combed[::2] = 200
    frame = av.VideoFrame.from_ndarray(combed)
    path = Form("a.mpg", "mpeg2video", {"qmax": "2"}, interlaced=True).save([(0, 1, frame)], tmp_path)
    _, samples = read(path)
    assert np.abs(samples[0].image.astype(int) - 200).max() < 8


def test_shrinking_averages_fine_detail():
    stripes = np.zeros((480, 720, 3), np.uint8)
    stripes[:, ::2] = 200
    image = Converter().rgb(av.VideoFrame.from_ndarray(stripes).reformat(format="yuv420p"), (320, 256), 0)
    assert np.abs(image.astype(int) - 100).max() < 30


def test_the_real_run_is_read_whole(real_data, read):
    reader, samples = read(real_data / "footage" / "clay-run.mp4")
    assert [sample.step for sample in samples] == list(range(0, 218 * 3, 3))
    assert (reader.info.duration, reader.gaps) == (218, [])
