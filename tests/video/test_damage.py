import av
import pytest

from archive_forms import FORMS, Form
from pipesight_services.video.coverage import GapReason, measure_coverage


def video_packets(path):
    with av.open(path) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.pos is not None]


def blank(path, start, end):
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(end - start) + data[end:])


def assert_all_outside_gaps_is_right(clip, reader, samples):
    coverage = measure_coverage(reader.info.duration, reader.gaps)
    by_step = {sample.step: sample for sample in samples}
    for step in range(clip.seconds * 3):
        if not any(gap.start < (step + 1) / 3 and step / 3 < gap.end for gap in coverage.gaps):
            assert clip.error(by_step[step].image, by_step[step].time) < 6
    return coverage


@pytest.mark.parametrize(
    "name",
    ["h264", "h265", "mpeg1", "mpeg2_ts", "late_start", "divx", "wmv", "mjpeg_mov", "no_index_mkv"],
)
def test_a_blanked_stretch_is_a_gap_and_decoding_carries_on(name, clip, read, tmp_path):
    path = FORMS[name](clip.path, tmp_path)
    packets = video_packets(path)
    blank(path, packets[len(packets) * 3 // 10][0], packets[len(packets) * 5 // 10][0])

    reader, samples = read(path)

    coverage = assert_all_outside_gaps_is_right(clip, reader, samples)
    assert reader.info.duration == pytest.approx(12, abs=0.1)
    assert {gap.reason for gap in coverage.gaps} == {GapReason.UNDECODABLE}
    assert 0.45 < coverage.seen_fraction < 0.85
    assert samples[-1].step == 35


def test_damage_lasts_until_the_next_key_frame(clip, read, tmp_path):
    path = clip.save(Form("a.mp4", options={"crf": "21", "x264-params": "keyint=50:scenecut=0"}), tmp_path)
    position, size = video_packets(path)[100]
    blank(path, position, position + size)

    reader, samples = read(path)

    (gap,) = assert_all_outside_gaps_is_right(clip, reader, samples).gaps
    assert (gap.start, gap.end) == (pytest.approx(4, abs=0.3), pytest.approx(6))


def test_a_lost_beginning_keeps_its_place_in_time(clip, read, tmp_path):
    path = FORMS["h264"](clip.path, tmp_path)
    packets = video_packets(path)
    blank(path, packets[0][0], packets[20][0])

    reader, samples = read(path)

    (gap,) = assert_all_outside_gaps_is_right(clip, reader, samples).gaps
    assert (gap.start, gap.end, gap.reason) == (0, pytest.approx(2), GapReason.UNDECODABLE)


def test_an_undecodable_end_is_a_gap(clip, read, tmp_path):
    path = FORMS["h264"](clip.path, tmp_path)
    packets = video_packets(path)
    blank(path, packets[150][0], sum(packets[-1]))

    reader, samples = read(path)

    assert reader.info.duration == pytest.approx(12, abs=0.2)
    assert assert_all_outside_gaps_is_right(clip, reader, samples).seen_fraction == pytest.approx(
        0.5, abs=0.03
    )


def move_index_to_front(source, folder):
    path = folder / "faststart.mp4"
    with av.open(source) as original, av.open(str(path), "w", options={"movflags": "faststart"}) as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for packet in original.demux():
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return path


@pytest.mark.parametrize(
    "save",
    [
        move_index_to_front,
        Form("a.wmv", "wmv2", {}),
        *(FORMS[name] for name in ("h265", "late_start_mkv", "longer_audio", "divx")),
    ],
)
def test_a_cut_off_end_counts_as_unseen(save, clip, read, tmp_path):
    path = save(clip.path, tmp_path)
    path.write_bytes(path.read_bytes()[: video_packets(path)[150][0] + 20])

    reader, samples = read(path)

    coverage = assert_all_outside_gaps_is_right(clip, reader, samples)
    assert reader.info.duration == pytest.approx(12, abs=0.1)
    assert coverage.gaps[-1].reason == GapReason.TRUNCATED
    assert coverage.seen_fraction == pytest.approx(0.5, abs=0.05)


def test_an_unreadable_end_of_a_stream_with_no_header_is_estimated(clip, read, tmp_path):
    path = FORMS["mpeg1"](clip.path, tmp_path)
    size = path.stat().st_size
    blank(path, size // 2, size)

    reader, _ = read(path)

    assert reader.info.duration == pytest.approx(12, abs=0.5)
    assert measure_coverage(reader.info.duration, reader.gaps).seen_fraction == pytest.approx(0.5, abs=0.05)
