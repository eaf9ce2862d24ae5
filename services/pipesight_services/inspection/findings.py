"""From sightings to findings."""

from collections.abc import Sequence

from pipesight_services.inspection.result import Finding, Origin, Sighting

_SAME_DEFECT_SECONDS = 2.0
_JOINT_LABELS = ("disconnect", "misalignment")
_RECURRING = 3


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
    findings = [
        Finding(max(group, key=lambda one: (one.origin is Origin.LOCALIZER, one.confidence)), tuple(group))
        for group in groups
    ]
    for label in _JOINT_LABELS:
        findings = _fold_recurring(findings, label)
    return sorted(findings, key=lambda finding: finding.best.start)


def _fold_recurring(findings: list[Finding], label: str) -> list[Finding]:
    """A box at joint after joint that the operator drove past is mostly how this pipe's sound joints look.

    The joints may all be faulty, so they stay, as one finding. Its briefest sighting shows what they are.
    """
    passed = [one for one in findings if one.best.origin is Origin.DETECTOR and one.best.label == label]
    if len(passed) < _RECURRING:
        return findings
    sightings = tuple(finding.best for finding in passed)
    folded = Finding(min(sightings, key=lambda one: one.end - one.start), sightings)
    return [folded, *(finding for finding in findings if finding not in passed)]


def _belongs(sighting: Sighting, group: list[Sighting]) -> bool:
    origins = [one.origin for one in (*group, sighting)]
    return (
        sighting.label == group[-1].label
        and sighting.start - group[-1].end <= _SAME_DEFECT_SECONDS
        and origins.count(Origin.LOCALIZER) == 1
    )
