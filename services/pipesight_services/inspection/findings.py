"""From sightings to findings."""

from collections.abc import Sequence

from pipesight_services.inspection.result import Finding, Origin, Sighting

_SAME_DEFECT_SECONDS = 2.0


def group_sightings(sightings: Sequence[Sighting]) -> list[Finding]:
    """A defect boxed on the approach to a stop, or on leaving it, is the one that the operator stopped for.

    `sightings` are disjoint and in order. Two intervals are never joined: the localizer told them apart.
    """
    groups: list[list[Sighting]] = []
    for sighting in sightings:
        if groups and _belongs(sighting, groups[-1]):
            groups[-1].append(sighting)
        else:
            groups.append([sighting])
    return [
        Finding(max(group, key=lambda one: (one.origin is Origin.LOCALIZER, one.confidence)), tuple(group))
        for group in groups
    ]


def _belongs(sighting: Sighting, group: list[Sighting]) -> bool:
    origins = [one.origin for one in (*group, sighting)]
    return (
        sighting.label == group[-1].label
        and sighting.start - group[-1].end <= _SAME_DEFECT_SECONDS
        and origins.count(Origin.LOCALIZER) == 1
    )
