import pytest

from pipesight.results import failed_inspection
from pipesight_services.survey.all_pipes import AllPipes
from pipesight_services.survey.condition import complete
from pipesight_services.survey.grades import grade_of
from pipesight_services.survey.lengths import FEET, METERS
from pipesight_services.survey.tables import CJJ, PACP
from sample_surveys import TABLES, gap, observed, rows, surveyed


def cjj(code, grade, at, to=None, **fields):
    return observed("x", at, to, code=(CJJ, code), grade=(CJJ, grade), **fields)


def pacp(code, grade, at=1, to=None, unit=METERS):
    return observed("x", at, to, unit=unit, code=(PACP, code), grade=(PACP, grade))


def test_cjj_two_near_misalignments():
    pipe = {"diameter_mm": 1200, "soil_importance": 10, "district_importance": 6}
    index = surveyed(cjj("CK", 3, 10), cjj("CK", 3, 11.2), pipe=pipe).condition.cjj.structural
    assert (index.parameter, index.level, index.index, index.index_level) == (5.5, 3, 6.25, 3)


@pytest.mark.parametrize(("unit", "factor"), [(METERS, 1), (FEET, 1 / 0.3048)])
def test_cjj_two_distant_defects(unit, factor):
    pipe = {"diameter_mm": 800, "soil_importance": 0, "district_importance": 6, "length_m": 40}
    defects = cjj("PL", 3, 10 * factor, unit=unit), cjj("CK", 2, 25 * factor, unit=unit)
    index = surveyed(*defects, pipe=pipe).condition.cjj.structural
    assert (index.mean_score, index.parameter, index.density, index.index) == (3.5, 5, 0.05, 4.25)


@pytest.mark.parametrize(
    ("places", "parameter"),
    [
        ((10, 10.9), 10),
        ((10, 10.2, 10.4), 10),
        ((0.1, 1.1), 5.5),
        ((0.7, 2.2), 5.5),
        ((10, 11.51), 5),
        ((None, None), 5),
    ],
)
def test_cjj_neighbours(places, parameter):
    assert surveyed(*(cjj("CK", 3, at) for at in places)).condition.cjj.structural.parameter == parameter


def test_cjj_indices_need_only_the_details_that_count():
    slight = surveyed(cjj("CK", 2, 1), cjj("ZW", 2, 9)).condition.cjj
    assert (slight.structural.HasField("index"), slight.functional.index) == (False, 1.6)
    assert not surveyed(cjj("ZW", 3, 9)).condition.cjj.functional.HasField("index")
    pipe = {"diameter_mm": 600, "district_importance": 10, "soil_importance": 8}
    serious = surveyed(cjj("ZW", 3, 9), pipe=pipe).condition.cjj
    assert (serious.structural.index, serious.functional.index) == (0, 5.65)


@pytest.mark.parametrize(
    ("label", "size", "unit", "grade"),
    [
        ("deformation", 5, "PERCENT", 1),
        ("deformation", 5.1, "PERCENT", 2),
        ("deformation", 26, "PERCENT", 4),
        ("deformation", 26, "MILLIMETERS", None),
        ("deposition", 19, "PERCENT", 0),
        ("deposition", 20, "PERCENT", 1),
        ("disconnect", 1, "INCHES", 3),
        ("obstacle", 12, "PERCENT", None),  # ZW and CR differ.
        ("rupture", 12, "MILLIMETERS", None),
    ],
)
def test_a_measured_size_gives_a_cjj_grade(label, size, unit, grade):
    survey = surveyed(observed(label, 1, size={"value": size, "unit": f"SIZE_UNIT_{unit}"}))
    assert grade_of(survey.observations[0], CJJ, TABLES) == grade
    assert survey.condition.cjj.ungraded_count == (grade is None)


def test_pacp_ratings():
    counts = {"CC": (1, 3, 2, 5, 3), "RFJ": (3, 5, 4, 0, 2)}
    defects = [
        pacp(code, grade + 1) for code in counts for grade in range(5) for _ in range(counts[code][grade])
    ]
    rated = surveyed(*defects).condition.pacp
    assert [
        (one.rating, one.index, one.quick) for one in (rated.structural, rated.operational, rated.overall)
    ] == [
        (48, 3.43, "5345"),
        (35, 2.5, "5234"),
        (83, 2.96, "5545"),
    ]
    assert rated.likelihood_of_failure == 5.5


@pytest.mark.parametrize(
    ("length", "unit", "quick", "likelihood"),
    [
        (12.5, FEET, "3300", 3.3),
        (1, FEET, "3100", 3.1),
        (3.75, METERS, "3300", 3.3),
        (50, FEET, "3A00", 4),
        (75, FEET, "3B00", 4),
        (5000, FEET, "3Z00", 4),
    ],
)
def test_a_continuous_defect_counts_by_its_length(length, unit, quick, likelihood):
    rated = surveyed(pacp("CL", 3, 0.1, 0.1 + length, unit)).condition.pacp
    assert (rated.overall.quick, rated.likelihood_of_failure) == (quick, likelihood)


def test_only_a_pipe_that_was_seen_and_has_no_defect_rates_as_perfect():
    sound = surveyed(observed("lateral", 3), observed("rupture", 4, decision="DECISION_REJECTED")).condition
    assert (sound.pacp.overall.quick, sound.pacp.likelihood_of_failure, sound.defect_count) == ("0000", 1, 0)
    assert sound.cjj.structural.level == 1
    for survey in (
        surveyed(observed("rupture", 3)),
        surveyed(observed("unclassified", 3)),
        surveyed(observed("our own class", 3, grade=(PACP, 2))),
        surveyed(observed("lateral", 3, code=(PACP, "TBI"))),
        surveyed(seen=0.8, gaps=[gap(0, 40)]),
        surveyed(pipe_gaps=[gap(5, 6, 10, 30, reason="TOO_FAST")]),
        surveyed(pipe={"length_m": 90}),
    ):
        assert not survey.condition.pacp.HasField("overall")
        assert not survey.condition.cjj.HasField("structural")


def test_a_condition_is_provisional_until_signed_off():
    assert surveyed().condition.provisional
    assert not surveyed(review={"sign_off": {"reviewer": "R"}}).condition.provisional


def test_all_pipes_are_ranked_worst_first_and_the_unseen_never_as_clean():
    worst_first = [
        surveyed(pacp("X", 5), source="collapse"),
        failed_inspection("failed", "the file is empty"),
        surveyed(seen=0.2, gaps=[gap(0, 160)], source="steamed"),
        surveyed(observed(), observed(), source="two"),
        surveyed(observed(), source="one"),
        surveyed(pipe={"length_m": 50}, source="abandoned"),
        surveyed(pacp("CC", 1), source="slight"),
        surveyed(seen=0.999, gaps=[gap(0, 1)], source="blink"),
        surveyed(observed("lateral"), source="sound"),
    ]
    table = AllPipes()
    for survey in reversed(worst_first):
        table.add(survey)
    listed = rows(table.csv())
    assert [row["pipe"] for row in listed] == [survey.source for survey in worst_first]
    assert [(row["result"], row["seen_percent"], row["pacp_quick_rating"]) for row in listed] == [
        ("defects found", "100", "QR 5100"),
        ("NOT INSPECTED", "0", ""),
        ("MOSTLY NOT SEEN; no defect found in the rest", "20", ""),
        ("defects found", "100", ""),
        ("defects found", "100", ""),
        ("PARTLY NOT SEEN; no defect found in the rest", "80", ""),
        ("defects found", "100", "QR 1100"),
        ("no defect found; has gaps", "99", "QR 0000"),
        ("no defect found", "100", "QR 0000"),
    ]


def test_all_pipes_shows_defects_even_where_the_distances_miss_the_whole_pipe():
    survey = surveyed(observed(at=110), reach=140, pipe={"length_m": 40})
    survey.coverage.pipe.start_distance.value = 100
    complete(survey, TABLES)
    (table := AllPipes()).add(survey)
    (row,) = rows(table.csv())
    assert (row["result"], row["defects"]) == ("MOSTLY NOT SEEN; defects found in the rest", "1")
