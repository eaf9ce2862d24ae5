import html
import random
from itertools import pairwise

import pytest
from lxml import etree

from pipesight.folder import write_files
from pipesight.results import failed_inspection
from pipesight_services.errors import RequestError, StateError
from pipesight_services.survey.diagram import sheets
from pipesight_services.survey.formats import FILES, FORMATS
from pipesight_services.survey.lengths import FEET
from pipesight_services.survey.tables import EN, PACP
from sample_surveys import along, exported, gap, observed, rows, surveyed

PIPE = {"id": "P1", "upstream_manhole": "M1", "downstream_manhole": "M2", "direction": "DIRECTION_UPSTREAM"}


def isybau_rows(survey):
    root = etree.fromstring(exported(survey, "isybau")["isybau.xml"])
    return [{etree.QName(cell).localname: cell.text for cell in row} for row in root.iter("{*}RZustand")]


def main_text(survey, format):
    """Without the notes beside it, which an importer never reads."""
    files = exported(survey, format)
    return html.unescape(
        " ".join(files[name].decode() for name in FILES[format] if not name.endswith(".txt"))
    )


@pytest.mark.parametrize("format", FORMATS)
def test_every_export_shows_what_was_not_seen_and_leaves_out_the_rejected(format):
    survey = surveyed(
        observed("graffiti", 3),
        observed("cobweb", 4, decision="DECISION_REJECTED"),
        gaps=[gap(70, 82, reason="BLACK")],
        pipe_gaps=[gap(100, 101, 12, 15.5, reason="TOO_FAST")],
        seen=0.94,
        pipe={"length_m": 60},
    )
    text = main_text(survey, format)
    for words in ("1:10 to 1:22", "12 to 15.5 m", "too fast", "40 to 60 m", "graffiti", "H_12"):
        assert words in text
    assert "unconfirmed" in text.lower()
    assert "provisional" in text.lower()
    assert "cobweb" not in text


@pytest.mark.parametrize("format", ["isybau", "pacp"])
def test_what_has_no_distance_or_unit_is_listed_and_given_no_row(format):
    survey = surveyed(observed("rupture"), observed("obstacle", 35.4, unit=0), unit=0)
    files = exported(survey, format)
    for text in (main_text(survey, format), files[FILES[format][-1]].decode()):
        assert "it has no distance: observation 1" in text
        assert "35.4, has no unit: observation 2" in text
        assert "Missing: upstream manhole, downstream manhole, direction, diameter, material, length." in text
    assert not (isybau_rows(survey) if format == "isybau" else rows(files["PACP_Conditions.csv"]))


def test_isybau_rows():
    size = {"value": 0.5, "unit": "SIZE_UNIT_INCHES"}
    long = observed("rupture", 10, 20, unit=FEET, code=(EN, "BAB-BA"), size=size, clock={"from_hour": 12})
    ring = observed("disconnect", -1, unit=FEET, time=3725, clock={"from_hour": 12, "to_hour": 12})
    survey = surveyed(long, ring, observed("ours", 3280.83, unit=FEET), unit=FEET, pipe=PIPE)
    assert [
        " ".join(value for tag, value in row.items() if tag not in ("Kommentar", "Fotodatei"))
        for row in isybau_rows(survey)
    ] == [
        "-0.30 01020500 BAJ A 12 12",
        "0.00 00000000 BCD X P",
        "3.05 00010300 BAB B A 12.70 A 1 12 00",
        "6.10 00010800 BAB B A 12.70 B 1 12 00",
    ]
    assert "3280.83 ft, is beyond the format's range: observation 3, BDA" in main_text(survey, "isybau")


def test_pacp_rows(tmp_path):
    roots = observed(
        "roots", 10.04, 22.5, unit=FEET, code=(PACP, "RFJ"), clock={"from_hour": 11, "to_hour": 2}
    )
    tap = observed("lateral", 15, unit=FEET, size={"value": 152.4, "unit": "SIZE_UNIT_MILLIMETERS"})
    pipe = {**PIPE, "diameter_mm": 203, "length_m": 12.5}
    signed = {"sign_off": {"reviewer": "R", "certificate": "U-1"}}
    files = exported(surveyed(roots, tap, unit=FEET, pipe=pipe, review=signed), "pacp")
    conditions = rows(files["PACP_Conditions.csv"])
    assert [",".join(list(row.values())[:12]) for row in conditions] == [
        "1,1,0,0,AMH,,,,,False,,",
        "2,1,10,63,RFJ,S01,,,,True,11,2",
        "3,1,15,65,TF,,6,,,False,,",
        "4,1,22.5,68,RFJ,F01,,,,True,11,2",
        "5,1,40,190,AMH,,,,,False,,",
    ]
    assert conditions[0]["Remarks"].startswith("Manhole M2")
    assert conditions[2]["Remarks"].startswith("Unconfirmed: lateral. Code suggested, not chosen")
    (header,) = rows(files["PACP_Inspections.csv"])
    assert ",".join(list(header.values())[:-1]) == "1,R,U-1,,P1,M1,M2,U,8,,41,40,True"
    assert "Missing for PACP: the survey's date; a water level (MWL)." in header["Additional_Info"]
    write_files(tmp_path, files)
    media = rows(files["PACP_Media_Conditions.csv"])
    assert [(tmp_path / row["Image_Path"] / row["Image_Reference"]).is_file() for row in media] == [
        True,
        True,
    ]


def test_no_end_manhole_is_claimed_for_a_survey_that_may_not_have_reached_it():
    for pipe in (PIPE, {**PIPE, "length_m": 60}):
        assert [row["InspektionsKode"] for row in isybau_rows(surveyed(pipe=pipe))] == ["BCD"]


@pytest.mark.parametrize("longest", [3, 900])
def test_runs_that_are_open_together_never_share_a_number(longest):
    chance = random.Random(longest)
    starts = [chance.uniform(0, 90) for _ in range(250)]
    survey = surveyed(*(observed("rupture", at, at + chance.uniform(0.1, longest)) for at in starts))
    listed, running = isybau_rows(survey), set()
    for row in listed:
        if number := row.get("StreckenschadenLfdNr"):
            assert 1 <= int(number) <= 99
            assert (number in running) == (row["Streckenschaden"] == "B")
            running ^= {number}
    assert not running
    assert sum(row.get("Streckenschaden") != "B" for row in listed) == 250
    assert (len(listed) == 500) == (longest == 3)


def test_text_stays_text_and_numbers_stay_numbers_in_a_spreadsheet():
    survey = surveyed(
        observed("@A1", -0.3, remark=' =cmd|"x",\n错口'), source="-1+1.mp4", pipe={"upstream_manhole": "+1"}
    )
    content = exported(survey, "csv")["observations.csv"]
    (row,) = rows(content)
    assert content.startswith(b"\xef\xbb\xbf")
    cells = [row[name] for name in ("pipe", "upstream_manhole", "label", "remark", "distance", "time")]
    assert cells == ["'-1+1", "'+1", "'@A1", '\' =cmd|"x", 错口', "-0.3", "0:01:05"]
    assert rows(exported(survey, "pacp")["PACP_Inspections.csv"])[0]["Pipe_Segment_Reference"] == "'-1+1"


def test_no_formula_appears_where_excel_splits_at_semicolons_or_takes_wide_signs():
    survey = surveyed(observed("\uff1d1+1", remark='wet;=1+1;"@A1; -5 cm'))
    (row,) = rows(exported(survey, "csv")["observations.csv"])
    assert (row["label"], row["remark"]) == ("'\uff1d1+1", "wet;'=1+1;'\"@A1; -5 cm")


@pytest.mark.parametrize("format", FORMATS)
def test_every_export_says_when_the_sensitivity_was_low(format):
    for name in ("LOW", "NORMAL", "HIGH"):
        notes = exported(surveyed(sensitivity=f"SENSITIVITY_{name}"), format)[FILES[format][-1]]
        assert (b"low sensitivity" in notes) == (name == "LOW")


def test_the_timeline_shows_all_of_a_gap_that_hid_pipe_only_in_part():
    survey = surveyed(gaps=[gap(20, 120, 1, 2)], pipe_gaps=[gap(110, 120, 1, 2)], seen=0.5)
    assert "left:10.00%;width:50.00%" in main_text(survey, "html")


def test_a_gap_in_both_lists_is_listed_once():
    survey = surveyed(gaps=[gap(5, 9, 1, 2), gap(20, 22)], pipe_gaps=[gap(5, 9, 1, 2)], seen=0.97)
    listed = rows(exported(survey, "csv")["observations.csv"])
    assert [(row["kind"], row["distance"]) for row in listed] == [("not seen", "1"), ("not seen", "")]


def test_a_counter_that_begins_midway_claims_only_the_length_travelled():
    survey = surveyed(pipe=PIPE)
    survey.coverage.pipe.start_distance.value = 25
    (header,) = rows(exported(survey, "pacp")["PACP_Inspections.csv"])
    assert (header["Length_Surveyed"], isybau_rows(survey)) == ("15", [])
    assert "distances begin at 25 m" in header["Additional_Info"]
    assert "<Inspektionslaenge>15.00<" in main_text(survey, "isybau")


def test_a_counter_reset_is_noted():
    survey = surveyed(observed(at=14), observed(at=1, time=195))
    survey.distance_track.add(time={"seconds": 191}, distance=along(0))
    assert "reset at 3:11. On the count before it: observation 1." in main_text(survey, "pacp")
    assert ["reset" in row["Kommentar"] for row in isybau_rows(survey)] == [False, True]
    survey.distance_track[-1].time.seconds = 230
    assert "reset" not in main_text(survey, "pacp")


@pytest.mark.parametrize("seed", range(10))
def test_the_diagram_keeps_every_line_clear_and_on_its_sheet(seed):
    chance = random.Random(seed)
    places = [chance.choice([0, 7, 40, chance.uniform(-1, 45)]) for _ in range(chance.randrange(1, 70))]
    drawn = sheets(surveyed(*(observed("rupture", at) for at in places)))
    assert [mark.start for sheet in drawn for mark in sheet.marks] == sorted(places)
    for sheet in drawn:
        assert all(b - a > 7 for a, b in pairwise([0, *(mark.text_y for mark in sheet.marks), sheet.height]))
        assert all(sheet.start <= mark.start <= sheet.end for mark in sheet.marks)


def test_refusals(tmp_path):
    with pytest.raises(RequestError, match="not an export format"):
        exported(surveyed(), "pdf")
    with pytest.raises(StateError, match="has not been inspected"):
        exported(failed_inspection("a.mp4", "empty"), "csv")
    with pytest.raises(ValueError, match="no export has"):
        write_files(tmp_path / "out", {"../a.csv": b""})
