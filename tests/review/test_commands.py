import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from pipesight.training_stills import training_stills
from pipesight_cli.app import app
from pipesight_models.evaluation.log import LogSource, read_log
from pipesight_models.stills.dataset import read_training_stills
from reviewing import Reviewer
from seeded_store import BOX, analysed, found, seed


@pytest.fixture
def run(server, token):
    def invoke(*arguments, status=0):
        settings = {"PIPESIGHT_TOKEN": token, "PIPESIGHT_SERVER": server.address}
        outcome = CliRunner().invoke(
            app, ["inspections", *map(str, arguments)], env=settings, catch_exceptions=False
        )
        assert outcome.exit_code == status, outcome.output
        return outcome.stderr if status else outcome.stdout

    return invoke


def test_a_whole_review_and_its_export(run, reviewer, tmp_path):
    name = reviewer.name
    assert "0 of 3 steps" in run("review", name)
    run("review", name, "--accept", "1", "--code", "PACP:cl", "--grade", "pacp:3", "--distance", "4,25 M")
    run("review", name, "--change", "1", "--code", "en:bab-ba", "--clock", "10-2", "--size", "5mm")
    run(
        "review", name, "--add", "roots", "--at", "0:30.5", "--remark", "=1+1\x1b[2J", "--reviewer", "coder 2"
    )
    run("review", name, "--accept", "2")
    assert "has changed" in run("review", name, "--reject", "2", "--etag", "1.0", status=1)
    assert "is not like" in run("review", name, "--change", "2", "--clock", "noon", status=1)
    assert "exactly one" in run("review", name, "--accept", "1", "--accept", "2", "--clock", "3", status=1)
    shown = run(
        "review", name, "--undo", "--reject", "2", "--acknowledge", "1", "--sign-off", "--reviewer", ""
    )
    for expected in (
        "4.25 m",
        "10 to 2",
        "pacp:CL en:BAB-BA",
        "5 mm",
        "pacp:3",
        "rejected",
        "Signed off by token",
    ):
        assert expected in shown
    assert "\x1b" not in shown
    trail = run("review", name, "--trail")
    for expected in (
        "distance 3.5 m -> 4.25 m",
        "coder 2",
        "added a3: roots at 0:30",
        "undid #4",
        "signed off",
    ):
        assert expected in trail
    assert "signed off" in run("list", "--review", "signed-off", "--search", "p-1", "--worst-first")

    [line] = run("export", name, "--format", "CSV,isybau", "--out", tmp_path, "--json").splitlines()
    assert str(tmp_path / "isybau.xml") in json.loads(line)["files"]
    assert "BAB" in (tmp_path / "observations.csv").read_text()
    assert "does not exist" in run("export", "0", name, "--format", "html", "--out", tmp_path, status=1)
    assert (tmp_path / name.partition("/")[2] / "report.html").exists()


def test_describe_corrects_only_the_details_that_are_given(run, reviewer):
    run("describe", reviewer.name, "--direction", "upstream", "--diameter-mm", 300, "--material", "clay")
    pipe = json.loads(run("describe", reviewer.name, "--material", "", "--soil-importance", 0, "--json"))
    assert (pipe["id"], pipe["diameter_mm"], pipe["material"], pipe["soil_importance"]) == ("P-1", 300, "", 0)
    assert "upstream\n" in run("describe", reviewer.name)
    assert "pipe: material clay -> -; soil_importance - -> 0" in run("review", reviewer.name, "--trail")
    assert "diameter_mm" in run("describe", reviewer.name, "--diameter-mm", 0, status=1)


def test_training_reads_the_exported_reviews(run, store, project, client, reviewer, clip, tmp_path):
    reviewer.accept("1", label="crack")
    reviewer.reject("2")
    reviewer.finish()
    others = [
        Reviewer(client, seed(store, project, analysed(*findings), clip, pipe={"id": pipe}))
        for pipe, findings in (
            ("P-2", [found("lateral", 2, 4)]),
            ("p-1", []),
            ("p-1", [found("crack", 6, 8)]),
        )
    ]
    others[0].finish()
    others[1].finish()
    others[2].accept("1")
    export = ("export", *(one.name for one in (reviewer, *others)), "--format", "training", "--out", tmp_path)
    run(*export)

    stills = read_training_stills([tmp_path])
    assert stills.labels == ["crack", "lateral"]
    assert (sorted(len(one.boxes) for one in stills.train), len(stills.val)) == ([0, 1, 1], 1)
    assert stills.val[0].boxes.corners[0] == pytest.approx(list(BOX.values()))
    videos = {video.stem: video for video in (tmp_path / "videos").iterdir()}
    assert {video.read_bytes() for video in videos.values()} == {clip.read_bytes()}
    assert logged(tmp_path, videos) == {reviewer.name: [15], others[0].name: [3], others[1].name: []}

    reviewer.edit(reopen=True)
    reviewer.change("2", decision="DECISION_PENDING")
    run(*export)
    assert len(read_training_stills([tmp_path]).train) == 2
    assert reviewer.name.partition("/")[2] not in (tmp_path / "log.csv").read_text()
    (tmp_path / "training-data.json").unlink()
    assert "holds other training data" in run(*export, status=1)


def logged(folder, videos):
    log = read_log(LogSource(folder / "log.csv"), list(videos.values()), print)
    assert (log.problems, len(set(log.pipes.values()))) == ([], 2)
    return {
        f"inspections/{video.stem}": [one.time for one in rows.defects] for video, rows in log.videos.items()
    }


def test_no_still_teaches_a_defect_as_sound_pipe(store, project, client):
    findings = [
        *(found("rupture", 0, 4), found("obstacle", 1, 9)),  # The first's picture shows the second too.
        found("unclassified", 20, 24, box=None),
        *(found("rupture", 30, 34, at=5), found("rupture", 80, 84, at=5.2)),  # Seen again on the way back.
        *(found("lateral", 50, 54), found("rupture", 50, 54)),
    ]
    reviewer = Reviewer(client, seed(store, project, analysed(*findings)))
    reviewer.reject("5")
    reviewer.finish()
    stills = {
        one.key_time.seconds: [label for label, _ in boxes] for one, boxes in training_stills(reviewer.get())
    }
    assert stills == {5: ["obstacle"], 32: ["rupture"], 52: ["lateral", "rupture"]}


def test_the_example_in_the_manual(server, token, reviewer, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "review.md").read_text()
    monkeypatch.setenv("PIPESIGHT_TOKEN", token)
    exec(page.partition("```python")[2].partition("```")[0].replace("127.0.0.1:50051", server.address), {})
    assert "wet" in capsys.readouterr().out
