import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from google.protobuf.json_format import Parse
from typer.testing import CliRunner

from clips import frames_of, write_clip
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.wording import verdict
from pipesight_cli.analyze_queue import in_turn
from pipesight_cli.app import app


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip(survey, tmp_path):
    return write_clip(tmp_path / "clip.mp4", frames_of(survey[0])[:30], 10)


def pipesight(*arguments, **variables):
    return CliRunner().invoke(app, list(map(str, arguments)), env=variables)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_video_gives_json_key_frames_and_a_report(survey):
    (inspection,) = lines(pipesight("analyze", survey[0], PIPESIGHT_JSON="1", PIPESIGHT_OUT="elsewhere"))
    assert inspection["video"]["simulated"]
    assert inspection["coverage"].items() >= {"seen_fraction": 1.0, "gaps": []}.items()
    assert "roots" in inspection["bundle"]["not_looked_for"]

    folder = Path(inspection.pop("folder"))
    assert folder.parent == Path("elsewhere")
    assert json.loads((folder / "inspection.json").read_text()) == inspection
    assert Parse((folder / "inspection.json").read_text(), Inspection()).format_version == 1
    report = (folder / "report.html").read_text()
    assert report.count("data:image/jpeg") == len(inspection["findings"]) > 0
    assert "http" not in report.replace("http-equiv", "").split("base64")[0]
    assert "This footage is simulated" in report
    for finding in inspection["findings"]:
        assert {"label", "confidence", "start", "end", "key_time"} <= finding.keys()
        assert cv2.imread(str(folder / finding["key_frame"])).shape == (300, 400, 3)


def test_bad_inputs_get_a_line_each_and_the_batch_goes_on(clip):
    Path("empty.mpg").touch()
    Path("notes.avi").write_text("not a video\n" * 100)
    Path("nothing").mkdir()
    bad = ["empty.mpg", "notes.avi", "missing.mp4", "nothing"]
    result = pipesight("analyze", *bad, clip, "--json")
    assert result.exit_code == 1
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == bad
    assert [(one["source"], "error" in one, one["coverage"]["seen_fraction"]) for one in lines(result)] == [
        *((name, True, 0) for name in bad),
        (str(clip), False, 1),
    ]


def test_namesakes_keep_their_own_results(clip, survey):
    for street in ("a", "b"):
        Path("archive", street).mkdir(parents=True)
        shutil.copy(clip, Path("archive", street, "PIPE.MP4"))
    folders = [one["folder"] for one in lines(pipesight("analyze", "archive", "--json"))]
    Path(folders[0], "my notes.txt").touch()
    write_clip("archive/b/PIPE.MP4", frames_of(survey[0])[:20], 10)  # The next memory card.
    again = [one["folder"] for one in lines(pipesight("analyze", "archive", "--json"))]
    assert again[0] == folders[0]
    assert len(list(Path("pipesight-results").glob("*/report.html"))) == len({*folders, *again}) == 3
    assert Path(folders[0], "my notes.txt").exists()


def test_linked_folders_are_searched_once(clip):
    Path("archive").mkdir()
    Path("archive/up").symlink_to("..")
    assert [one["source"] for one in lines(pipesight("analyze", "archive", "--json"))] == [
        "archive/up/clip.mp4"
    ]


def test_a_name_that_the_terminal_cannot_show_is_escaped(clip):
    command = [sys.executable, "-m", "pipesight_cli", "analyze", clip.rename("管.mp4")]
    assert b"\\u7ba1.mp4" in subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})


def test_a_black_still_is_not_called_sound():
    cv2.imwrite("black.png", np.zeros((240, 320, 3), np.uint8))
    assert "cannot be seen" in pipesight("detect", "black.png").stdout
    assert lines(pipesight("detect", "black.png", "--json"))[0]["not_seen"] == "black"


def test_a_name_stays_text(clip):
    name = os.fsdecode(b"<img src=x> [red]\x1b[2J \xdf " + "管".encode() * 70 + b".mp4")
    result = pipesight("analyze", clip.rename(name))
    assert result.exit_code == 0
    assert "<img src=x> [red]\\x1b[2J" in result.stdout
    (report,) = Path("pipesight-results").glob("*/report.html")
    assert "&lt;img src=x&gt;" in report.read_text()
    assert "<img src=x" not in report.read_text()


def test_a_black_video_is_not_called_clean(tmp_path):
    black = write_clip(tmp_path / "black.mp4", [np.zeros((240, 320, 3), np.uint8)] * 50, 10)
    assert "has not been inspected" in pipesight("analyze", black).stdout
    (inspection,) = lines(pipesight("analyze", black, "--json"))
    gap = {"start": "0s", "end": "5s", "reason": "GAP_REASON_BLACK"}
    assert inspection["coverage"].items() >= {"seen_fraction": 0, "gaps": [gap]}.items()
    assert "has not been inspected" in Path(inspection["folder"], "report.html").read_text()


def test_the_verdict_never_rounds_up_what_was_seen():
    assert "in the 99% of" in verdict(Inspection(coverage={"seen_fraction": 0.9999, "gaps": [{}]}))


def test_detect_boxes_a_defect_and_names_a_bad_file(survey):
    defect = survey[1].intervals[0]
    truth = min(defect.boxes, key=lambda box: abs(box.time - defect.logged))
    cv2.imwrite("defect.PNG", frames_of(survey[0])[round(truth.time * 10)][..., ::-1])
    Path("bad.jpg").write_text("no")
    result = pipesight("detect", ".", "--json")
    bad, good = lines(result)
    assert (result.exit_code, bad["source"], "error" in bad) == (1, "bad.jpg", True)
    assert good["detections"][0]["label"] == defect.label
    assert lines(pipesight("detect", "defect.PNG", "--json", "--confidence", 1))[0]["detections"] == []


def test_every_option_is_also_a_variable():
    def options(command):
        for child in getattr(command, "commands", {}).values():
            yield from (one for one in child.params if one.param_type_name == "option")
            yield from options(child)

    found = list(options(typer.main.get_command(app)))
    assert len(found) > 30
    for option in found:
        assert option.envvar == "PIPESIGHT_" + option.opts[0][2:].replace("-", "_").upper()


def test_help_loads_no_heavy_library():
    check = (
        "import sys, pipesight_cli.app; print({'numpy', 'cv2', 'av', 'torch', 'grpc'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"


def test_videos_at_once_give_what_they_give_one_by_one(clip, survey):
    videos = [survey[0], clip, clip, write_clip("short.mp4", frames_of(survey[0])[:5], 10)]
    alone, together = (
        lines(pipesight("analyze", *videos, "--json", "--again", "--jobs", jobs)) for jobs in (1, 4)
    )
    assert [one["source"] for one in together] == list(map(str, videos))
    assert together == alone


def test_leaving_a_batch_stops_the_videos_in_hand_and_begins_no_more():
    begun, busy = [], threading.Barrier(3)

    def endless(report):
        begun.append(True)
        busy.wait(60)
        while True:
            report(0, 0)

    results = in_turn([("first", lambda report: "done"), *[("endless", endless)] * 500], jobs=2)
    assert next(results) == "done"
    busy.wait(60)
    results.close()
    assert len(begun) == 2
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("video")]


def test_the_exit_status_and_all_output_leave_the_process(clip):
    command = [sys.executable, "-m", "pipesight_cli", "analyze", clip, "missing.mp4"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.split(": ")[0]) == (1, "missing.mp4")
    assert result.stdout.endswith("all-pipes.csv\n")
