import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from clips import frames_of, write_clip
from pipesight_cli.app import app
from pipesight_services.inspection.pipeline import Pipeline
from sample_surveys import rows


@pytest.fixture(scope="module")
def clip(survey, pipeline, tmp_path_factory):
    """A few seconds in which the models find something."""
    best = max((one.best for one in pipeline.analyze(survey[0]).findings), key=lambda one: one.confidence)
    first = max(round(best.start * 10) - 40, 0)
    frames = frames_of(survey[0])[first : first + 120]
    return write_clip(tmp_path_factory.mktemp("clip") / "a.mp4", frames, 10)


@pytest.fixture(autouse=True)
def archive(clip, pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Pipeline, "local", lambda *_, **__: pipeline)
    Path("archive").mkdir()
    shutil.copy(clip, "archive")
    Path("tables").mkdir()
    Path("tables/A.csv").write_text("time,distance\n0,10\n12,11\n")


def analyze(*arguments):
    return CliRunner().invoke(app, ["analyze", "archive", "--json", "--distance-table", "tables", *arguments])


def skipped(*arguments):
    result = analyze(*arguments)
    assert result.exit_code == 0, result.stderr
    return "done already" in result.stderr


def test_a_folder_run_exports_ranks_and_skips():
    Path("archive/b.mpg").write_text("not a video")
    Path("pipes.csv").write_bytes("video,pipe\na,管-1\nb,P2\ngone,P3\n".encode("gbk"))
    first = analyze("--distance-unit", "FT", "--format", "csv, ISYBAU")
    good, _ = map(json.loads, first.stdout.splitlines())
    folder = Path(good["folder"])
    assert good["observations"][0]["distance"]["unit"] == "DISTANCE_UNIT_FEET"
    assert b"<Station>3." in (folder / "isybau.xml").read_bytes()
    assert not (folder / "PACP_Conditions.csv").exists()

    written = {path: path.stat().st_mtime_ns for path in folder.rglob("*.*") if path.suffix != ".xml"}
    second = analyze("--distance-unit", "ft")
    assert (second.exit_code, second.stdout) == (1, first.stdout)
    assert "a.mp4: done already" in second.stderr
    assert written == {path: path.stat().st_mtime_ns for path in written}

    third = analyze("--distance-unit", "ft", "--format", "pacp", "--pipes", "pipes.csv", "--encoding", "gbk")
    assert "a.mp4: done already" in third.stderr
    assert "1 row for no video of this run, such as 'gone' on line 4" in third.stderr
    for name in ("observations.csv", "PACP_Inspections.csv", "report.html"):
        assert "管-1" in (folder / name).read_text()
    ranked = rows(Path("pipesight-results/all-pipes.csv").read_bytes())
    assert [(row["pipe"], row["seen_percent"]) for row in ranked] == [("P2", "0"), ("管-1", "100")]
    assert good["observations"][0]["label"] in ranked[1]["observations"]


def test_only_a_whole_result_of_the_same_inputs_is_skipped():
    assert (skipped(), skipped(), skipped("--again")) == (False, True, False)
    (folder,) = Path("pipesight-results").glob("a-*")
    (folder / "report.html").unlink()
    assert skipped()
    assert (folder / "report.html").exists()
    for path in ("key-frames/001.jpg", "inspection.json"):
        (folder / path).write_bytes((folder / path).read_bytes()[:100])
        assert not skipped()
    Path("tables/A.csv").write_text("time,distance\n0,20\n12,21\n")
    assert not skipped()
    assert not skipped("--distance-unit", "m")
    assert not skipped("--distance-unit", "m", "--precision", "float32")


def test_a_change_deep_in_a_video_is_noticed():
    video = Path("archive/a.mp4")
    padded = video.read_bytes() + (1 << 20).to_bytes(4, "big") + b"free" + bytes((1 << 20) - 9)
    for last in (b"0", b"1"):
        video.write_bytes(padded + last)
        assert not skipped()
    assert len(list(Path("pipesight-results").glob("a-*"))) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--format", "pdf"), "'pdf' is not one of"),
        (("--pipes", "tables/A.csv"), "no header row with the column 'video'"),
        (("--code-tables", "nowhere"), "no such folder"),
        (("other.mp4", "--distance-table", "tables/A.csv"), "fits one video"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(arguments, cause):
    result = analyze(*arguments)
    assert result.exit_code
    assert cause in result.stderr
    assert not Path("pipesight-results").exists()
