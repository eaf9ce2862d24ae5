"""CJJ 181's indices."""

from bisect import bisect_left
from dataclasses import dataclass

from pipesight.v1.inspection_pb2 import Pipe
from pipesight.v1.survey_pb2 import CjjIndex, CjjIndices
from pipesight_services.survey.entries import Kind
from pipesight_services.survey.grades import Graded
from pipesight_services.survey.lengths import extent

_SAME_PLACE, _NEAR, _NEAR_WEIGHT, _TOP_SCORE = 1.0, 1.5, 1.1, 10.0
_SERIOUS = 4
_LEVEL_TOPS, _INDEX_LEVEL_TOPS = (1, 3, 6), (1, 4, 7)
# Of the parameter, the district, the diameter and the soil.
_WEIGHTS = {Kind.STRUCTURAL: (0.7, 0.1, 0.05, 0.15), Kind.OPERATIONAL: (0.8, 0.15, 0.05, 0.0)}


@dataclass
class _Place:
    score: float
    start: float = 0
    end: float = 0
    weight: float = 1


def cjj_indices(graded: list[Graded], ungraded: int, pipe: Pipe, *, well_seen: bool) -> CjjIndices:
    def index(kind: Kind) -> CjjIndex | None:
        places = _places([one for one in graded if one.entry.kind == kind])
        return _index(places, kind, pipe) if places or (well_seen and not ungraded) else None

    return CjjIndices(
        ungraded_count=ungraded, structural=index(Kind.STRUCTURAL), functional=index(Kind.OPERATIONAL)
    )


def _places(graded: list[Graded]) -> list[_Place]:
    """Defects that start within a metre add up. One with no distance in metres or feet stands alone."""
    scored = [(extent(one.observation), one.entry.scores[one.grade]) for one in graded]
    places: list[_Place] = []
    for (start, end), score in sorted((where, score) for where, score in scored if where):
        if places and round(start - places[-1].start, 6) < _SAME_PLACE:
            places[-1].score = min(places[-1].score + score, _TOP_SCORE)
            places[-1].end = max(places[-1].end, end)
        else:
            places.append(_Place(score, start, end))
    farthest = None
    for place in places:
        if farthest and round(place.start - farthest.end, 6) <= _NEAR:
            place.weight = farthest.weight = _NEAR_WEIGHT
        if not farthest or place.end > farthest.end:
            farthest = place
    return places + [_Place(score) for where, score in scored if not where]


def _index(places: list[_Place], kind: Kind, pipe: Pipe) -> CjjIndex:
    mean = sum(place.weight * place.score for place in places) / max(len(places), 1)
    parameter = round(max([mean, *(place.score for place in places)]), 6)
    result = CjjIndex(
        mean_score=round(mean, 3),
        parameter=round(parameter, 3),
        level=bisect_left(_LEVEL_TOPS, parameter) + 1,
    )
    if pipe.length_m > 0:
        spread = sum(place.weight * place.score * max(place.end - place.start, 1) for place in places)
        result.density = round(spread / (mean * pipe.length_m), 4) if places else 0
    own, district, diameter, soil = _WEIGHTS[kind]
    index = own * parameter
    if parameter >= _SERIOUS:
        if not (pipe.HasField("district_importance") and pipe.HasField("diameter_mm")):
            return result
        index += district * pipe.district_importance + diameter * _diameter_importance(pipe.diameter_mm)
    if parameter and soil:
        if not pipe.HasField("soil_importance"):
            return result
        index += soil * pipe.soil_importance
    result.index = round(index, 3)
    result.index_level = bisect_left(_INDEX_LEVEL_TOPS, round(index, 6)) + 1
    return result


def _diameter_importance(millimeters: int) -> int:
    return 10 if millimeters > 1500 else 6 if millimeters > 1000 else 3 if millimeters >= 600 else 0
