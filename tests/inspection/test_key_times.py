from fractions import Fraction

import av

from clips import frames_of, write_clip


def test_a_key_time_is_when_its_frame_is_shown(survey, pipeline, tmp_path):
    video = write_clip(tmp_path / "odd.mp4", frames_of(survey[0]), Fraction(97, 10))
    with av.open(video) as container:
        shown = {round(frame.time, 3) for frame in container.decode(video=0)}
    findings = pipeline.analyze(video).findings
    times = {round(one.key_time, 3) for finding in findings for one in (finding.best, *finding.sightings)}

    assert times <= shown
    assert any(time % 1 for time in times), "whole seconds are both steps and frames, so they show nothing"
