"""Training on an archive, at toy size."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from pipesight_cli.app import app
from pipesight_models.evaluation.log import LogSource
from pipesight_models.pipespo import run_localizer
from pipesight_models.pipespo.archive import ArchiveSource, open_archive
from pipesight_models.pipespo.crops import random_crop
from pipesight_models.pipespo.experiments import rank_by_frames
from pipesight_models.pipespo.folds import split_by_pipe
from pipesight_models.pipespo.mining import confirmed_spans
from pipesight_models.pipespo.model import Outputs
from pipesight_models.pipespo.networks import Networks, new_part
from pipesight_models.pipespo.recipe import LocalizerRecipe
from pipesight_models.pipespo.train_points import mined_masks
from pipesight_models.pipespo.videos import LoggedVideo
from pipesight_models.simulation import SurveySettings, write_surveys
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle

TOY = LocalizerRecipe(
    steps_per_epoch=2, batch_size=2, epochs=2, pretext_epochs=1, refiner_epochs=1, warmup_steps=1
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Three logged surveys and one that the log does not name."""
    folder = tmp_path_factory.mktemp("archive")
    settings = SurveySettings(duration=30, width=320, height=240, fps=1, labels=("rupture",))
    write_surveys(folder / "videos", 3, 900_010, settings)
    write_surveys(folder / "videos", 1, 900_020, replace(settings, labels=None, defect_count=0))
    return ArchiveSource(
        sorted(folder.glob("videos/*.mp4")), LogSource(folder / "videos/log.csv"), folder / "cache"
    )


def opened(source):
    said = []
    return open_archive(source, Bundle.open(), said.append).placed({}, said.append), said


def test_a_video_that_the_log_omits_is_clean_only_if_the_user_says_so(source):
    archive, _ = opened(source)
    assert [video.path for video in archive.unlabelled] == source.videos[3:]
    archive, said = opened(replace(source, unlogged_are_clean=True))
    assert [len(video.points) for video in archive.logged] == [1, 1, 1, 0]
    assert "features of 4/4 videos, 4 from the cache" in said


def test_what_a_log_leaves_open_is_not_taught_as_sound_pipe(source, tmp_path):
    rows = ["0,5,S01", "0,20,F01", "1,10,", "1,500,", "2,soon,"]
    log = tmp_path / "log.csv"
    log.write_text("video,time,continuous\n" + "".join(f"survey-90001{row}\n" for row in rows))
    archive, said = opened(replace(source, log=LogSource(log)))
    continuous, doubted = archive.logged
    assert (continuous.points.tolist(), continuous.unsure.tolist()) == ([15], [[15, 61]])
    assert (doubted.points.tolist(), doubted.unsure.tolist()) == ([30], [[0, len(doubted.times)]])
    assert source.videos[2] in [video.path for video in archive.unlabelled]
    assert f"{log}, line 5: survey-900011.mp4 shows no pipe at 500 s" in said

    log.write_text("video,time,pipe\nsurvey-900010,5,A\nsurvey-900011,5,A\n")
    with pytest.raises(InputError, match="at least two pipes"):
        opened(replace(source, log=LogSource(log)))


def test_true_intervals_are_taught_as_they_are(source, tmp_path):
    truth = tmp_path / "truth.json"
    known = {"survey-900010": [{"segment": [4, 10], "label": ""}], "survey-900020": []}
    truth.write_text(json.dumps({"database": {stem: {"annotations": own} for stem, own in known.items()}}))
    archive, _ = opened(replace(source, truth=truth))
    assert [video.complete for video in archive.logged] == [True, False, False, True]
    assert archive.logged[0].confirmed.tolist() == [[12, 30]]
    crop = random_crop(archive.logged[0], 384, np.random.default_rng(0))
    unsure = Outputs(*torch.full((3, 1, len(crop)), 0.5))
    defect, sound = mined_masks(unsure, [crop], TOY)[:, 0].numpy()
    assert defect.any()
    assert defect.tolist() == crop.confirmed.tolist() == (~sound).tolist()

    truth.write_text('{"database": {"other": {"annotations": []}}}')
    with pytest.raises(InputError, match="names none of the videos"):
        opened(replace(source, truth=truth))


def test_no_pipe_is_on_both_sides_of_a_fold():
    random = np.random.default_rng(0)
    for seed in range(30):
        pipes = ["a", "b", *map(str, random.integers(8, size=random.integers(20)))]
        videos = [
            LoggedVideo(Path(), Path(), pipe, np.arange(pipe.isalpha() or random.integers(2)))
            for pipe in pipes
        ]
        folds = split_by_pipe(videos, videos, 4, seed)
        assert sorted(video.pipe for fold in folds for video in fold.held_out) == sorted(pipes)
        for fold in folds:
            assert not {v.pipe for v in fold.held_out} & {v.pipe for v in (*fold.training, *fold.unlabelled)}
            assert all(any(len(video.points) for video in side) for side in (fold.training, fold.held_out))


def test_the_log_confirms_some_intervals_and_adds_those_that_were_missed():
    spans = confirmed_spans(np.array([[30, 80], [100, 120]]), np.array([9, 70, 199]), 200, LocalizerRecipe())
    assert spans.tolist() == [[30, 80], [0, 12], [184, 200]]


def test_a_resumed_training_ends_as_an_unbroken_one(source, tmp_path):
    archive, _ = opened(source)
    fold = split_by_pipe(archive.logged, archive.unlabelled, 3, 0)[0]
    start, said = Networks(fold.training[0], new_part(Bundle.open(), TOY)), []

    def interrupt(line):
        if line.startswith("localizer epoch 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        start.fitted(fold, TOY, tmp_path / "broken", "", interrupt)
    resumed = start.fitted(fold, TOY, tmp_path / "broken", "", said.append)
    unbroken = start.fitted(fold, TOY, tmp_path / "unbroken", "", lambda line: None)
    assert [line.split(":")[0] for line in said] == ["localizer epoch 2/2"]
    np.testing.assert_allclose(*(one.score(fold.held_out[0]).score for one in (resumed, unbroken)), atol=1e-5)
    curves = list(csv.DictReader((tmp_path / "broken/curves.csv").read_text().splitlines()))
    assert [row["epoch"] for row in curves if row["measure"] == "loss"] == ["1", "1", "2"]
    assert (tmp_path / "broken/curves.png").read_bytes().startswith(b"\x89PNG")
    moved = [replace(video, points=video.points - 1) for video in fold.training]
    with pytest.raises(InputError, match="other log"):
        start.fitted(replace(fold, training=moved), TOY, tmp_path / "broken", "", said.append)


def test_training_that_does_harm_keeps_the_starting_weights(source, tmp_path, monkeypatch):
    ruinous = replace(TOY, learning_rate=0.3, kept_share=0.25)
    monkeypatch.setattr(LocalizerRecipe, "continuing", lambda self, with_pretext: ruinous)
    starter, said = Bundle.open(), []
    bundle = run_localizer.run_localizer_training(source, "ours", TOY, starter, False, tmp_path, said.append)
    assert "the bundle keeps them" in said[-1]
    assert (bundle.localizer.files, bundle.localizer.trained_on) == (
        starter.localizer.files,
        starter.localizer.trained_on,
    )


def test_the_frame_classifier_ranks_its_surest_run_first():
    classes = np.zeros((200, 2), np.float32)
    classes[20:60, 0], classes[120:150, 1] = 0.45, 0.95
    spans, _ = rank_by_frames(classes)
    assert spans[:2] == pytest.approx(np.array([[120, 150], [20, 60]]), abs=3)
    assert not len(rank_by_frames(classes * 0)[0])


def test_the_experiments_run_as_one_command_and_resume(source, tmp_path):
    videos = source.videos[0].parent
    shutil.copytree(videos, tmp_path / "test", ignore=shutil.ignore_patterns("*-90001[12].*"))
    line = (
        f"experiment localizer {videos} --log {source.log.path} --cache {source.cache} --out {tmp_path}/run"
    )
    line = [*line.split(), "--seeds", "1", "--epochs", "1", "--steps-per-epoch", "1", "--test"]
    trials = json.loads(
        CliRunner().invoke(app, [*line, f"{tmp_path}/test", "--json"], catch_exceptions=False).stdout
    )
    parts = ["dynamic features", "pretext", "prototypes", "motion", "positions", "refinement"]
    assert list(trials) == ["PipeSPO", "frame classifier", *(f"without {part}" for part in parts)]
    for [trial] in trials.values():
        assert trial["ap_by_iou"] == sorted(trial["ap_by_iou"], reverse=True)
        assert trial["false_per_clean_hour"] is not None

    again = CliRunner().invoke(app, [*line, f"{tmp_path}/test"])
    assert "epoch" not in again.stderr
    assert f"{100 * np.mean(trials['PipeSPO'][0]['ap_by_iou']):.1f}" in again.stdout.splitlines()[2]
    assert "both a training video and a test video" in CliRunner().invoke(app, [*line, str(videos)]).stderr
