import json
import re
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from google.protobuf.json_format import ParseDict
from typer.testing import CliRunner

from pipesight.results import failed_inspection
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_cli.app import app
from pipesight_models.evaluation import estimates
from pipesight_models.evaluation.inspections import Comparison, compare, score_inspections
from pipesight_models.evaluation.lateness import drawn_back, likely_offset
from pipesight_models.evaluation.log import Entry


def inspection(findings, gaps=(), duration=1000):
    def span(start, end):
        return {"start": f"{start}s", "end": f"{end}s"}

    return ParseDict(
        {
            "video": {"duration": f"{duration}s"},
            "findings": [{"label": "rupture", "sightings": [span(*one) for one in own]} for own in findings],
            "coverage": {"gaps": [span(*gap) for gap in gaps]},
        },
        Inspection(),
    )


def compared(result, defects, pipe="p"):
    entries = [Entry(2, code, time, max(time, *until, 0)) for code, time, *until in defects]
    return Comparison(Path("v.mp4"), pipe, result, *compare(result, entries, tolerance=5), [])


def test_scores_count_what_was_not_seen_as_missed_and_left_to_watch():
    findings = [[(10, 20)], [(90, 110)], [(300, 310), (400, 410)], [(600, 610)], [(620, 630)]]
    defects = [("CC", 24), ("cc", 26), ("CC", 150), ("RFJ", 405), ("RFJ", 500, 700)]
    broken = compared(failed_inspection(Path("x"), "damaged"), [("RFJ", 5)], pipe="q")
    scores = score_inspections([compared(inspection(findings, gaps=[(100, 200)]), defects), broken])
    assert [(s.code, s.logged, s.found, s.not_seen) for s in scores.by_code] == [
        ("CC", 3, 1, 1),
        ("RFJ", 3, 2, 1),
    ]
    assert (scores.all_codes.share_found.value, scores.extras) == (0.5, 1)
    assert scores.extras_per_hour.value == pytest.approx(3600 / 900)
    assert (scores.left_to_watch.value, scores.not_seen.value) == pytest.approx((0.16, 0.1))


def test_time_left_to_watch_is_the_union_of_findings_and_gaps():
    random = np.random.default_rng(0)
    for _ in range(10):
        spans = np.sort(random.integers(0, 100, (random.integers(6), 2)), axis=1).tolist()
        result = inspection([[span] for span in spans[1:]], spans[:1], duration=100)
        watched = {second for start, end in spans for second in range(start, end)}
        assert score_inspections([compared(result, [])]).left_to_watch.value == len(watched) / 100


def test_confidence_intervals_doubt_perfect_scores_and_pipes_that_fail_as_a_whole():
    perfect = estimates.proportion(np.ones(10), np.ones(10))
    assert (perfect.low, perfect.high) == pytest.approx((0.7225, 1), abs=1e-4)
    assert estimates.rate(np.zeros(4), np.full(4, 0.5)).high == pytest.approx(1.96**2 / 2)
    even = estimates.proportion(np.full(10, 10), np.full(10, 20))
    lumpy = estimates.proportion(np.array([0, 20] * 5), np.full(10, 20))
    assert lumpy.low < 0.3 < 0.4 < even.low < even.value == lumpy.value


@pytest.mark.parametrize("late", [0, 12, 45, -30])
def test_a_log_on_another_clock_is_noticed(late):
    random = np.random.default_rng(1)
    starts = [np.cumsum(random.uniform(30, 120, 4)) for _ in range(8)]
    spans = [np.column_stack([start, start + 10]) for start in starts]
    points = [start + random.uniform(6, 9.5, 4) + late for start in starts]
    assert likely_offset(spans, points) == pytest.approx(-late, abs=1)
    assert likely_offset(spans, [random.uniform(0, 400, 4) for _ in spans]) == 0


def test_a_late_point_is_drawn_only_into_a_near_span_that_has_none():
    spans = np.array([[100, 120], [10, 30], [50, 70]])
    assert drawn_back(spans, np.array([5, 34, 36, 60, 72, 140])).tolist() == [5, 25, 36, 60, 72, 140]


def test_the_command_measures_a_video_and_pictures_its_misses_and_extras(survey, tmp_path, monkeypatch):
    video, truth = survey
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    Path("videos/<i>#1.mp4").symlink_to(video)
    Path("videos/empty.mpg").touch()
    logged = truth.intervals[0]
    quiet = max(
        range(int(truth.duration)), key=lambda t: min(abs(t - (i.start + i.end) / 2) for i in truth.intervals)
    )
    rows = [(logged.logged, "CC"), (quiet, "<script>"), (0, "AMH"), ("soon", "CC"), (9000, "CC")]
    Path("log.csv").write_text("video,time,code\n" + "".join(f"<i>#1,{t},{code}\n" for t, code in rows))
    line = ["evaluate", "inspections", "videos", "--log", "log.csv", "--tolerance", "1", "--json"]

    first = CliRunner().invoke(app, line, catch_exceptions=False)
    scores = json.loads(first.stdout)
    assert first.exit_code == 1
    assert "empty.mpg was not analysed" in first.stderr
    assert {one["code"]: one["found"] for one in scores["by_code"]} == {"CC": 1, "<script>": 0}
    assert scores["extras"] >= 1
    assert [problem.split(":")[0] for problem in scores["log_problems"]] == [
        f"log.csv, line {n}" for n in (5, 6)
    ]
    page = Path(scores["page"]).read_text()
    assert "<script>" not in page
    assert "<i>#1" not in page
    pictures = [unquote(name) for name in re.findall(r'<img [^>]*src="([^"#]+)"', page)]
    assert {Path(name).parent.name for name in pictures} == {"misses", "key-frames"}
    assert all(Path("pipesight-evaluation", name).read_bytes().startswith(b"\xff\xd8") for name in pictures)

    [result] = Path("pipesight-evaluation/results").glob("*/inspection.json")
    written = result.stat().st_mtime_ns
    again = CliRunner().invoke(app, [*line, "--unlogged", "unknown"])
    assert (again.exit_code, json.loads(again.stdout)["by_code"]) == (0, scores["by_code"])
    assert result.stat().st_mtime_ns == written
