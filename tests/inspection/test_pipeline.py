import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from clips import frames_of, write_clip
from pipesight.v1.detection_pb2 import Bundle as BundleMessage
from pipesight.v1.inspection_pb2 import GAP_REASON_FROZEN
from pipesight.v1.place_pb2 import Distance
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_models.simulation.overlay import METRES_PER_UNIT
from pipesight_services.converters import inspection_message
from pipesight_services.distance.request import DistanceRequest, Unit
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.localizer.localizer import LocalLocalizer
from pipesight_services.localizer.spans import span_iou
from pipesight_services.video.coverage import GapReason
from pipesight_services.video.spool import FrameSpool


def spans(analysis):
    return np.array([(one.best.start, one.best.end) for one in analysis.findings]).reshape(-1, 2)


def labels(analysis):
    return [one.best.label for one in analysis.findings]


def everything(analysis):
    findings = [
        (f.best.confidence, f.best.key_frame, f.best.boxes.corners.tolist(), f.distance)
        for f in analysis.findings
    ]
    return labels(analysis), spans(analysis).tolist(), findings, analysis.score_tracks, analysis.coverage


@pytest.fixture(scope="module")
def analysis(pipeline, survey):
    return pipeline.analyze(survey[0])


def test_simulated_defects_are_found_named_and_boxed(analysis, survey):
    truth = survey[1].intervals
    assert labels(analysis) == [interval.label for interval in truth]
    assert (
        span_iou(spans(analysis), np.array([(one.start, one.end) for one in truth])).diagonal().min() >= 0.3
    )
    for finding in analysis.findings:
        assert finding.best.start <= finding.best.key_time < finding.best.end
        assert len(finding.best.boxes)
        assert cv2.imdecode(np.frombuffer(finding.best.key_frame, np.uint8), 1).shape == (300, 400, 3)


def test_findings_have_the_counters_distance(analysis, survey):
    track, (times, values) = analysis.distances, np.array(survey[1].distances).T
    assert track.unit.value == METRES_PER_UNIT[survey[1].distance_unit]
    assert len(track) > 0.7 * survey[1].duration
    np.testing.assert_allclose(track.values, np.interp(track.times, times, values), atol=0.11)
    for finding in analysis.findings:
        passed = values[(times >= finding.best.start) & (times <= finding.best.end)]
        assert passed.min() - 0.11 <= finding.distance <= passed.max() + 0.11


def test_a_table_replaces_the_counter_and_a_freeze_is_a_gap(pipeline, survey, tmp_path):
    pictures = frames_of(survey[0])[:100:5]
    video = write_clip(tmp_path / "frozen.mp4", pictures[:4] + [pictures[4]] * 30 + pictures[5:], 2)
    request = DistanceRequest(Unit.FEET, tuple((second, second / 2) for second in range(25)))
    result = inspection_message(
        video, pipeline.analyze(video, distances=request), BundleMessage(labels="abcdefgh")
    )
    assert result.distance_track[4].distance == Distance(
        value=2, unit="DISTANCE_UNIT_FEET", source="DISTANCE_SOURCE_TABLE"
    )
    (gap,) = (gap for gap in result.coverage.pipe.gaps if gap.reason == GAP_REASON_FROZEN)
    assert gap.start_distance.value <= 1.5
    assert gap.end_distance.value >= 8
    assert result.coverage.seen_fraction < 0.5


def test_a_video_that_shows_nothing_has_no_distance(pipeline, tmp_path):
    black = pipeline.analyze(write_clip(tmp_path / "black.mp4", [np.zeros((120, 160, 3), np.uint8)] * 9, 3))
    assert (len(black.distances), black.pipe_coverage, black.coverage.seen_fraction) == (0, None, 0)


def test_a_simulated_pull_back_gives_each_defect_once(pipeline, tmp_path):
    settings = SurveySettings(45, 400, 300, fps=3, labels=("obstacle", "deformation"), scenes=("pull-back",))
    truth = write_survey(tmp_path / "back.mp4", 900_012, settings)
    findings, back = pipeline.analyze(tmp_path / "back.mp4").findings, truth.scenes[0].start
    assert len(findings) == len(truth.intervals)
    assert all(one.best.start < back for one in findings)
    assert any(one.sightings[-1].start > back for one in findings)


def test_batch_size_changes_nothing(analysis, survey):
    bundle = Bundle.open()
    assert everything(Pipeline.local(bundle, open_backend(bundle), 1).analyze(survey[0])) == everything(
        analysis
    )


def test_nothing_passes_from_one_video_to_the_next(pipeline, analysis, survey, tmp_path):
    pipeline.analyze(write_clip(tmp_path / "reversed.mp4", frames_of(survey[0])[::-5], 3))
    assert everything(pipeline.analyze(survey[0])) == everything(analysis)


def test_backends_agree_at_equal_precision(survey):
    bundle = Bundle.open()
    first, second = (
        Pipeline.local(bundle, open_backend(bundle, name, Precision.FLOAT32)).analyze(survey[0])
        for name in (BackendName.OPENVINO, BackendName.ONNXRUNTIME)
    )
    assert labels(first) == labels(second) != []
    np.testing.assert_allclose(spans(first), spans(second), atol=0.34)
    np.testing.assert_allclose(first.score_tracks[0].scores, second.score_tracks[0].scores, atol=0.01)


def test_a_black_stretch_is_a_gap_with_no_score_and_later_times_hold(pipeline, analysis, survey, tmp_path):
    pictures = frames_of(survey[0])
    dark = pipeline.analyze(write_clip(tmp_path / "dark.mp4", [pictures[0] * 0] * 200 + pictures, 10))
    assert [(gap.start, round(gap.end), gap.reason) for gap in dark.coverage.gaps] == [
        (0, 20, GapReason.BLACK)
    ]
    assert dark.score_tracks[0].start == pytest.approx(20, abs=0.4)
    np.testing.assert_allclose(spans(dark) - 20, spans(analysis), atol=2)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_shortest_videos_give_a_result(pipeline, survey, tmp_path, count):
    short = pipeline.analyze(write_clip(tmp_path / "short.mp4", frames_of(survey[0])[:count], 10))
    assert short.video.duration == pytest.approx(count / 10)
    assert (spans(short) <= short.video.duration).all()


def test_the_spool_does_not_grow_with_the_video(pipeline, survey, tmp_path, monkeypatch):
    held, release = [], FrameSpool.release_before

    def counting(spool, step):
        held.append(len(spool._entries))
        release(spool, step)

    monkeypatch.setattr(FrameSpool, "release_before", counting)
    bundle = Bundle.open()
    part = bundle.localizer.model_copy(update={"window": 48})
    brief = replace(pipeline, localizer=LocalLocalizer(part, open_backend(bundle)), batch_size=1)
    pictures = frames_of(survey[0])[::3]
    long = brief.analyze(write_clip(tmp_path / "long.mp4", (pictures * 20)[:750], 3))
    assert long.score_tracks[-1].end > 240
    # One picture a second, of the decoder's lead and the localizer's delay.
    assert max(held) <= (128 + 5 * part.window) / 3


def test_progress_can_cancel(pipeline, survey):
    def cancel(done, total):
        assert total == pytest.approx(survey[1].duration, abs=0.2)
        if done > 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pipeline.analyze(survey[0], cancel)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("prefetch")]
