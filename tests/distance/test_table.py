import pytest

from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import DISTANCE_UNIT_FEET, DISTANCE_UNIT_METERS
from pipesight_services.converters import distance_request
from pipesight_services.distance.request import DistanceRequest, Unit
from pipesight_services.distance.table import read_distance_table
from pipesight_services.errors import InputError, RequestError


def request(tmp_path, text, unit=None):
    (path := tmp_path / "table.csv").write_text(text)
    return distance_request(Inspection(distance_table=read_distance_table(path, unit), distance_unit=unit))


@pytest.mark.parametrize(
    ("text", "stated", "unit"),
    [
        ("time,distance\n0,-0.5\n61.5,12.25\n", None, None),
        ("time,distance\n61.5,12.25\n0,-0.5\n30,\n0,-0.5\n", DISTANCE_UNIT_FEET, Unit.FEET),
        ("Pipe 7\n\nZeit;Distance (m)\n0:00;-0,5\n1:01,5;12,25\n", DISTANCE_UNIT_FEET, Unit.METERS),
        ("TIME\tDistance\n0s\t-0.5 ft\n00:01:01.5\t12.25FT\n", DISTANCE_UNIT_METERS, Unit.FEET),
    ],
)
def test_tables_as_people_save_them(tmp_path, text, stated, unit):
    assert request(tmp_path, text, stated) == DistanceRequest(unit, ((0, -0.5), (61.5, 12.25)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,depth\n0,1\n", "one column of distances"),
        ("time,distance\n", "one column of distances"),
        ("time,distance\n0,1\n0,2\n", "line 3: a second distance"),
        ("time,distance\n0,far\n", "line 2: .* not a number"),
        ("time,distance\n0,1 m\n1,5 ft\n", "both metres and feet"),
        ("time,distance\n1700000000,1\n", "over 24 hours"),
    ],
)
def test_a_bad_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        request(tmp_path, text)


@pytest.mark.parametrize(
    "rows",
    [
        [{"time": {"seconds": 1}}],
        [{"time": {"seconds": -1}, "distance": {"value": 1}}],
        [{"time": {"seconds": 1}, "distance": {"value": float("nan")}}],
        [{"time": {"seconds": 1}, "distance": {"value": value}} for value in (1, 2)],
        [{"time": {"seconds": unit}, "distance": {"unit": unit}} for unit in (1, 2)],
    ],
)
def test_a_bad_request_is_refused(rows):
    with pytest.raises(RequestError, match="distance_table"):
        distance_request(Inspection(distance_table=rows))
