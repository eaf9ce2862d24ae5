"""A start and an end for a defect that runs along the pipe."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pipesight_services.distance.track import DistanceTrack
from pipesight_services.inspection.result import JOINT_LABELS, UNCLASSIFIED, Finding

_LONG_METRES = 2.5
"""Of travel with the defect in view. A point stays in view for a diameter or two."""
_BREAK_METRES = 0.4
_AT_A_POINT = (*JOINT_LABELS, "lateral", "intrusion", "obstacle", UNCLASSIFIED)


@dataclass(frozen=True)
class _Piece:
    finding: Finding
    ends: tuple[tuple[float, float], tuple[float, float]]
    """The near end and the far one, each as `along` and as the value shown."""

    @property
    def low(self) -> float:
        return self.ends[0][0]

    @property
    def high(self) -> float:
        return self.ends[1][0]


def join_long_defects(findings: Sequence[Finding], track: DistanceTrack) -> list[Finding]:
    """Pieces of one class that follow without a break are one defect, unless the operator stopped for two."""
    joined: list[Finding] = []
    chains: list[list[_Piece]] = []
    pieces = [_piece(finding, track) for finding in findings]
    joined += [finding for finding, piece in zip(findings, pieces, strict=True) if piece is None]
    for piece in sorted(filter(None, pieces), key=lambda one: (one.finding.best.label, one.low)):
        if chains and _continues(chains[-1], piece, track):
            chains[-1].append(piece)
        else:
            chains.append([piece])
    for chain in chains:
        (low, start), (high, end) = chain[0].ends[0], max(piece.ends[1] for piece in chain)
        parts = [piece.finding for piece in chain]
        if high - low < _LONG_METRES:
            joined += parts
            continue
        lead = max(parts, key=lambda one: (_stopped(one, track), one.best.confidence))
        sightings = sorted((one for part in parts for one in part.sightings), key=lambda one: one.start)
        joined.append(replace(lead, sightings=tuple(sightings), distance=start, end_distance=end))
    return joined


def _piece(finding: Finding, track: DistanceTrack) -> _Piece | None:
    """From its best sighting and those that adjoin it in time, since the way back has slipped."""
    best = finding.best
    if best.label in _AT_A_POINT or best.in_view is None:
        return None
    start, end = best.in_view
    views = [one.in_view for one in finding.sightings if one.in_view and one.label == best.label]
    for view in [*reversed(views), *views]:
        if view[0] <= end + 2 and view[1] >= start - 2:
            start, end = min(start, view[0]), max(end, view[1])
    ends = [(track.along_at(time), track.value_at(time)) for time in (start, end)]
    known = sorted((along, value) for along, value in ends if along is not None and value is not None)
    return _Piece(finding, (known[0], known[1])) if known[1:] and not track.was_reset(start, end) else None


def _continues(chain: list[_Piece], piece: _Piece, track: DistanceTrack) -> bool:
    last, following = chain[-1].finding, piece.finding
    elsewhere = last.clock and following.clock and last.clock.hours_from(following.clock) > 2
    second_stop = _stopped(following, track) and any(_stopped(one.finding, track) for one in chain)
    adjoins = piece.low <= max(one.high for one in chain) + _BREAK_METRES
    return last.best.label == following.best.label and adjoins and not elsewhere and not second_stop


def _stopped(finding: Finding, track: DistanceTrack) -> bool:
    return bool(track.stops(finding.best.start, finding.best.end))
