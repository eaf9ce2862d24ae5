import json

import av
import numpy as np
import pytest

from clips import frames_of, write_clip
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.errors import InputError
from pipesight_services.inspection.steps import SeenSteps
from pipesight_services.video.coverage import GapReason, measure_coverage
from pipesight_services.video.info import HOLES_TAG
from pipesight_services.video.reader import VideoReader


def steps_and_gaps(video):
    with VideoReader(video) as reader:
        seen = SeenSteps(reader)
        times = [step.start for step, _ in seen]
        return times, measure_coverage(reader.info.duration, seen.gaps()).gaps


def test_a_title_card_and_the_street_are_not_seen_pipe(tmp_path):
    settings = SurveySettings(
        8, 320, 256, fps=1, defect_count=0, material="brick", scenes=("title-card", "street")
    )
    street = write_survey(tmp_path / "survey.mp4", 2, settings).scenes[-1]
    times, gaps = steps_and_gaps(tmp_path / "survey.mp4")
    assert times[0] == street.end
    assert (gaps[-1].end, gaps[-1].reason) == (street.end, GapReason.NOT_PIPE)

    pictures = frames_of(tmp_path / "survey.mp4")[: round(street.end)]
    assert steps_and_gaps(write_clip(tmp_path / "no-pipe.mp4", pictures, 1))[0] == []


def with_tag(clip, path, tag):
    with av.open(clip.path) as source, av.open(path, "w") as copy:
        copy.metadata[HOLES_TAG] = tag
        stream = copy.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                copy.mux(packet)
    return path


def test_every_hole_that_a_recorder_declares_is_a_gap(clip, tmp_path):
    tag = json.dumps({"version": 1, "holes": [[14, 15], [2, 2.1]]})
    gaps = steps_and_gaps(with_tag(clip, tmp_path / "holes.mkv", tag))[1]
    missing = [(gap.start, gap.end) for gap in gaps if gap.reason is GapReason.MISSING]
    np.testing.assert_allclose(missing, [(2, 2.1), (clip.seconds, 15)], atol=0.05)


@pytest.mark.parametrize(
    "tag", ["holes", '{"version": 2, "holes": []}', '{"version": 1, "holes": [[1, NaN]]}', '{"version": 1}']
)
def test_holes_that_cannot_be_read_are_never_ignored(clip, tmp_path, tag):
    with pytest.raises(InputError, match=HOLES_TAG):
        VideoReader(with_tag(clip, tmp_path / "holes.mkv", tag))
