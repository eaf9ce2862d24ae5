"""The exports beside the real ISYBAU schema, the EN code list and a real PACP table."""

import random

import pytest
from lxml import etree

from pipesight_services.survey.lengths import FEET, METERS
from pipesight_services.survey.tables import EN, PACP
from sample_surveys import TABLES, exported, gap, observed, rows, surveyed

TEXTS = ("", " ", "Größe <&> ]]> 管道 😀", "a\x00\x0b\x1b\ufffe\r\n\tb", "长" * 400, "=1+1", "STZ", "clay")


@pytest.fixture(scope="module")
def schema(real_data):
    return etree.XMLSchema(file=str(real_data / "standards/isybau-2013/1302-metadaten.xsd"))


@pytest.fixture(scope="module")
def en_list(real_data):
    listed = rows((real_data / "standards/en13508-codes.csv").read_bytes())
    codes = {(row["main_code"], row["char_1"], row["char_2"]) for row in listed}
    return {(code, letters) for code, first, second in codes for letters in ("", first, first + second)}


def random_survey(chance):
    def text():
        return chance.choice(TEXTS)

    def distance():
        return chance.choice([None, 0, -0.004, -3, 999.994, 999.996, 3280.84, -5000, chance.uniform(0, 90)])

    unit = chance.choice([METERS, FEET, 0])
    observations = [
        observed(
            chance.choice([*TABLES.suggestions, text()]),
            at := distance(),
            None if at is None else chance.choice([None, at, at + 5, at + 2000]),
            unit=unit,
            remark=text(),
            time=chance.randrange(2, 80_000),
            size={"value": chance.choice([0, 3.14159, 9999.999]), "unit": chance.randrange(5)},
            clock=chance.choice([None, {"from_hour": 12}, {"from_hour": 11, "to_hour": 2}]),
        )
        for _ in range(chance.choice([0, 1, 30]))
    ]
    pipe = {name: text() for name in ("id", "upstream_manhole", "downstream_manhole", "material")}
    pipe |= {
        "direction": chance.randrange(3),
        "diameter_mm": chance.choice([None, 300, 12000]),
        "length_m": 40,
    }
    return surveyed(
        *observations,
        unit=unit,
        reach=chance.choice([0, 40, 999.999, 4000]),
        gaps=[gap(3, 9, distance(), distance(), unit=unit)],
        pipe=chance.choice([None, pipe]),
        source=text(),
        reference=text(),
        review=chance.choice([None, {"sign_off": {"reviewer": text()}}]),
    )


def test_isybau_is_valid_whatever_the_survey_holds(schema, en_list):
    used = set()
    for seed in range(200):
        root = etree.fromstring(exported(random_survey(random.Random(seed)), "isybau")["isybau.xml"])
        schema.assertValid(root)
        for row in root.iter("{*}RZustand"):
            letters = "".join(row.findtext(f"{{*}}Charakterisierung{place}", "") for place in (1, 2))
            used.add((row.findtext("{*}InspektionsKode"), letters))
    assert len(used) > 15
    assert used <= en_list
    next(root.iter("{*}Inspektionsrichtung")).text = "X"
    assert not schema.validate(root)


def test_every_en_code_that_a_reviewer_can_choose_is_in_the_list(en_list):
    assert set(TABLES.entries[EN]) - en_list == set()


def test_a_real_pacp_survey_is_written_back_as_it_was(real_data):
    content = (real_data / "standards/pacp-conditions.csv").read_bytes()
    real = rows(content)
    assert {(row["PACP_Code"], "") for row in real} - set(TABLES.entries[PACP]) == set()
    wanted = [row for row in real if row["InspectionID"] in ("1", "4") and row["PACP_Code"] != "MWL"]
    for survey_id in ("1", "4"):
        original = [row for row in wanted if row["InspectionID"] == survey_id]
        observations = [
            observed(
                "x",
                float(row["Distance"]),
                unit=FEET,
                code=(PACP, row["PACP_Code"]),
                time=int(row["Counter"]),
                clock={"from_hour": int(row["Clock_At_From"] or 0)},
                size={"value": float(size), "unit": "SIZE_UNIT_INCHES"}
                if (size := row["Value_1st_Dimension"])
                else None,
            )
            for row in original
        ]
        written = exported(surveyed(*observations, unit=FEET), "pacp")["PACP_Conditions.csv"]
        assert written.splitlines()[0] == content.splitlines()[0]
        own = dict.fromkeys(("ConditionID", "InspectionID", "Remarks"))
        assert [row | own for row in rows(written)] == [row | own for row in original]
