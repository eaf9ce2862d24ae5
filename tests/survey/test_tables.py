import math
from pathlib import Path

import pytest

from pipesight.v1.inspection_pb2 import Direction, Inspection, Pipe
from pipesight.wording import code_name
from pipesight_services.errors import InputError, RequestError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.survey.checks import check_observation
from pipesight_services.survey.observations import draft_observations
from pipesight_services.survey.pipe_details import read_pipe_details
from pipesight_services.survey.tables import CJJ, EN, PACP, CodeTables, _own_files
from pipesight_services.times import parse_seconds
from sample_surveys import TABLES, observed, surveyed

VIDEOS = [Path("a/H_12.mpg"), Path("a/twin.mp4"), Path("b/twin.mp4")]


def suggested(label, standard, tables=TABLES):
    return [code_name(code) for code in tables.suggest(label) if code.standard == standard]


def test_each_label_of_the_starter_has_codes():
    for label in Bundle.open().detector.labels:
        assert suggested(label, EN)
        assert suggested(label, PACP)
        assert bool(suggested(label, CJJ)) == (label != "lateral")
    assert suggested("Rupture", EN)[:2] == ["BAB", "BAC"]
    assert (suggested("disconnect", EN), suggested("misalignment", EN)[1:]) == (["BAJ-A"], ["BAJ-B", "BAJ-C"])


def test_a_copy_of_the_tables_reads_the_same(tmp_path):
    for name, path in _own_files().items():
        (tmp_path / name.upper()).write_bytes(path.read_bytes())
    assert CodeTables.load(tmp_path) == TABLES


def test_a_draft_has_only_what_the_finding_has():
    placed = {"label": "rupture", "distance": {"value": 0}, "clock": {"from_hour": 3}}
    first, second = draft_observations(Inspection(findings=[placed, {"label": "ours"}]))
    assert (first.HasField("distance"), first.clock.from_hour, first.finding, second.id) == (True, 3, 0, "2")
    assert not any(map(second.HasField, ("distance", "end_distance", "clock", "size", "box")))
    assert not any((first.codes, first.grades, second.suggested_codes))


def test_a_utility_gives_its_own_labels_and_grades(tmp_path):
    (tmp_path / "pacp.csv").write_text("Code;Kind;Grade\nCC;Structural;2\nFC;structural;3\nRBJ;O&M;4\n")
    (tmp_path / "labels.csv").write_text("label,pacp\nring_crack,CC FC\nroot ball,rbj\n")
    tables = CodeTables.load(tmp_path)
    defects = observed("ring crack"), observed("ring crack", code=(PACP, "FC")), observed("root ball")
    rated = surveyed(*defects, tables=tables).condition.pacp
    assert (rated.overall.quick, rated.ungraded_count) == ("4131", 1)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels.csv", "label,pacp\nx,QQQ", "line 2: QQQ is not in pacp.csv"),
        ("pacp.csv", "code,kind,grade\nCC,structural,6", "line 2: grade '6'"),
        ("pacp.csv", "code,kind\nCC,bad", "line 2: kind 'bad'"),
        ("pacp.csv", "code,kind\nCC,feature\ncc,feature", "line 3: CC has a row already"),
        ("en13508.csv", "code,first,kind\nBAB,A,", "below that of its code"),
        ("grades.csv", "", "holds none of"),
    ],
)
def test_a_bad_table_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        CodeTables.load(tmp_path)


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        (observed(code=(EN, "QQQ")), "'QQQ' is not in the table"),
        (observed(code=(EN, "BAJ-Q")), "'BAJ-Q' is not in the table"),
        (observed(code=(0, "FS")), "needs its standard"),
        (observed(grade=(EN, 1)), "has no grades"),
        (observed(grade=(PACP, 6)), "from 1 to 5"),
        (observed(code=(CJJ, "CR"), grade=(CJJ, 4)), "CR has no grade 4"),
        (observed(code=(PACP, "TF"), grade=(PACP, 1)), "is no defect"),
        (observed(at=math.nan), "distance must be a number"),
        (observed(to=3), "needs a distance"),
        (observed(at=4, to=3), "must not be less"),
        (observed(clock={"from_hour": 3, "to_hour": 0}), "from 1 to 12"),
        (observed(size={"value": 3}), "needs a unit"),
        (observed(size={"value": 101, "unit": "SIZE_UNIT_PERCENT"}), "from 0 to 100"),
        (observed(" "), "label"),
    ],
)
def test_a_wrong_observation_is_refused(observation, cause):
    check_observation(observed(at=-1, to=3, code=(EN, "BAB-BA"), grade=(CJJ, 4)), TABLES)
    with pytest.raises(RequestError, match=cause):
        check_observation(observation, TABLES)


def details(tmp_path, text):
    (tmp_path / "pipes.csv").write_bytes(text.encode())
    return read_pipe_details(tmp_path / "pipes.csv", VIDEOS)


@pytest.mark.parametrize(
    "text",
    [
        "video,pipe,direction,diameter_mm,length_m\nH_12.mpg,007,upstream,305,\uff130.48\n",
        "\ufeffSt;\r\n\r\nFile;Pipe ID;Direction;Diameter (mm);Length [m]\r\nh_12;007;U;305;30,48\r\n;;\r\n",
        "video\tid\tdirection\tdiameter_in\tlength\nD:\\cctv\\A\\H_12.MPG\t007\tUp\t12\t100 ft\n",
    ],
)
def test_pipe_details_read_alike_however_they_were_saved(tmp_path, text):
    pipe = Pipe(id="007", direction=Direction.DIRECTION_UPSTREAM, diameter_mm=305, length_m=30.48)
    assert details(tmp_path, text) == ({VIDEOS[0]: pipe}, [])


def test_a_folder_tells_namesakes_apart(tmp_path):
    pipes, strays = details(tmp_path, "video,pipe\nb/twin,B\nlost.mpg,L\n")
    assert (pipes, [row.line for row in strays]) == ({VIDEOS[2]: Pipe(id="B")}, [3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video\ntwin.mp4", "2 videos are called"),
        ("video,pipe\nH_12,a\nH_12.mpg,b", "line 3: an earlier row"),
        ("video,length\nH_12,40", "has no unit"),
        ('video,diameter_mm\nH_12,"1,200"', "decimals or thousands"),
        ("video,diameter_mm\nH_12,1.200", "from 10 to"),
        ("video,length_m\nH_12,12\u00a0000", "is not from 0.1 to 10000 m"),
        ("video,length_m\nH_12,nan", "not a number"),
        ("video,direction\nH_12,north", "not downstream or upstream"),
    ],
)
def test_ambiguous_pipe_details_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        details(tmp_path, text)


def test_times_in_any_spelling():
    same = (
        "104",
        "104 sec",
        "1:44",
        "00.01.44",
        "1m44s",
        "1 min 44 s",
        "1'44\"",
        "0h 01m 44s",
        "12:01:44 AM",
    )
    assert {parse_seconds(text) for text in (*same, "1899-12-30 00:01:44", "00/01/1900 00:01:44")} == {104}
    assert {parse_seconds(text) for text in ("", "s", "3:74", "-1", "00/01/1900", "2024-01-02 00:01:44")} == {
        None
    }
