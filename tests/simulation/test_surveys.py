import csv
import json
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest

from pipesight_models.simulation import (
    SurveySettings,
    SurveyTruth,
    truth_path,
    write_survey,
    write_surveys,
)
from pipesight_models.simulation.overlay import Overlay
from pipesight_services.arrays import Array
from pipesight_services.errors import InputError
from pipesight_services.video.info import SIMULATED_TAG

SMALL = SurveySettings(duration=25, width=128, height=96, fps=1, labels=("lateral", "rupture"))


def decode(path: Path) -> Array:
    with av.open(path) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])


def test_a_seed_fixes_the_video_and_its_truth(tmp_path: Path) -> None:
    paths = [tmp_path / name / "survey.mp4" for name in "abc"]
    truths = [write_survey(path, seed, SMALL) for path, seed in zip(paths, (1, 1, 2), strict=True)]
    assert paths[0].read_bytes() == paths[1].read_bytes() != paths[2].read_bytes()
    assert truths[0] == truths[1] == SurveyTruth.load(truth_path(paths[0]))
    with av.open(paths[0]) as container:
        assert container.metadata["comment"] == SIMULATED_TAG
        assert container.streams.video[0].codec_context.name == "h264"


def test_a_stuttering_video_shows_the_same_survey_at_irregular_times(tmp_path: Path) -> None:
    steady = replace(SMALL, fps=3)
    truth = write_survey(tmp_path / "steady.mp4", 3, steady)
    stuttering = write_survey(tmp_path / "stutter.mp4", 3, replace(steady, stutter=True))
    with av.open(tmp_path / "stutter.mp4") as container:
        numbers = np.array([round(frame.time * 3) for frame in container.decode(video=0)])
    every = decode(tmp_path / "steady.mp4").astype(int)
    assert (numbers[0], numbers[-1]) == (0, len(every) - 1)
    assert np.diff(numbers).min() == 1 < np.diff(numbers).max() <= 18
    assert abs(every[numbers] - decode(tmp_path / "stutter.mp4")).mean(axis=(1, 2, 3)).max() < 6
    firsts = [numbers[numbers / 3 >= one.start][0] / 3 for one in truth.intervals]
    assert [one.start for one in stuttering.intervals] == pytest.approx(firsts, abs=0.01)
    assert [one.end for one in stuttering.intervals] == [one.end for one in truth.intervals]


def test_another_rate_and_size_show_the_same_survey(tmp_path: Path) -> None:
    slow = write_survey(tmp_path / "slow.mp4", 3, SMALL)
    fast = write_survey(tmp_path / "fast.mp4", 3, replace(SMALL, fps=3, width=256, height=192))
    assert (slow.intervals, slow.distances) == (fast.intervals, fast.distances)
    small, large = decode(tmp_path / "slow.mp4"), decode(tmp_path / "fast.mp4")
    assert len(large) == pytest.approx(3 * fast.duration, abs=1)
    shrunk = large[::3].reshape(*small.shape[:2], 2, -1, 2, 3).mean(axis=(2, 4))
    assert np.abs(shrunk - small).mean() < 8


def test_the_counter_shows_the_true_distance(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shown: list[float] = []
    counter = Overlay.counter

    def record(overlay: Overlay, metres: float) -> str:
        text = counter(overlay, metres)
        digits = text.split(":")[-1].strip(" mftFT.'")
        shown.append(float(digits))
        return text

    monkeypatch.setattr(Overlay, "counter", record)
    truth = write_survey(tmp_path / "survey.mp4", 4, replace(SMALL, fps=3))
    assert shown == pytest.approx([distance for _, distance in truth.distances], abs=0.051)
    assert shown[0] < truth.intervals[-1].distance
    assert shown[-1] > shown[0] + 0.5


def test_a_folder_grows_and_its_log_lies_inside_its_truth(tmp_path: Path) -> None:
    progress: list[tuple[int, int]] = []
    write_surveys(tmp_path, 2, 10, SMALL, lambda done, count: progress.append((done, count)))
    kept = (tmp_path / "survey-11.mp4").read_bytes()
    write_surveys(tmp_path, 2, 11, replace(SMALL, defect_count=0))
    assert progress == [(1, 2), (2, 2)]
    assert (tmp_path / "survey-11.mp4").read_bytes() == kept

    database = json.loads((tmp_path / "truth.json").read_text())["database"]
    assert sorted(database) == ["survey-10", "survey-11", "survey-12"]
    assert database["survey-12"]["annotations"] == []
    annotations = [(name, each) for name, video in database.items() for each in video["annotations"]]
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text().splitlines()))
    assert len(rows) == 4
    for row, (name, annotation) in zip(rows, annotations, strict=True):
        hours, minutes, seconds = map(float, row["time"].split(":"))
        start, end = annotation["segment"]
        assert (row["video"], row["code"]) == (f"{name}.mp4", annotation["label"])
        assert start < hours * 3600 + minutes * 60 + seconds < end


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"duration": 0}, "duration"),
        ({"duration": float("nan")}, "duration"),
        ({"width": 321}, "even"),
        ({"fps": 0}, "fps"),
        ({"bit_rate": 5}, "bit rate"),
        ({"defect_count": -1}, "defect count"),
        ({"labels": ("roots",)}, "unknown defect label 'roots'"),
        ({"textures": Path("no-such-folder")}, "does not exist"),
    ],
)
def test_bad_settings_name_the_cause(change: dict[str, object], cause: str) -> None:
    with pytest.raises(InputError, match=cause):
        replace(SMALL, **change)  # type: ignore[arg-type]


def test_bad_seeds_paths_and_truth_files_name_the_cause(tmp_path: Path) -> None:
    with pytest.raises(InputError, match="seed"):
        write_survey(tmp_path / "survey.mp4", -1, SMALL)
    file = tmp_path / "file"
    file.write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="cannot write"):
        write_survey(file / "survey.mp4", 1, SMALL)
    with pytest.raises(InputError, match="format 99"):
        SurveyTruth.load(file)
