import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from clips import frames_of, write_clip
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
        (f.best.confidence, f.best.key_frame, f.best.boxes.corners.tolist()) for f in analysis.findings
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
    assert long.findings[-1].best.end > 200
    assert max(held) <= 192 + 5 * part.window  # The decoder's lead, and the localizer's delay.


def test_progress_can_cancel(pipeline, survey):
    def cancel(done, total):
        assert total == pytest.approx(survey[1].duration, abs=0.2)
        if done > 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pipeline.analyze(survey[0], cancel)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("prefetch")]
