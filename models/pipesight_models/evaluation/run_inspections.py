"""What `pipesight evaluate inspections` makes of a log, and what it warns of."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pipesight.v1.inspection_pb2 import Inspection
from pipesight.wording import clock, seconds
from pipesight_models.evaluation.inspections import Comparison, compare, sighting_spans
from pipesight_models.evaluation.lateness import LATEST, likely_offset
from pipesight_models.evaluation.log import Entry, Log, VideoLog

_FEW_PIPES = 10


def compare_video(video: Path, inspection: Inspection, log: Log, tolerance: float) -> Comparison:
    logged = log.videos.get(video, VideoLog())
    defects = [one for one in logged.defects if _is_within(one, video, inspection, log)]
    outcomes, extras = compare(inspection, defects, tolerance)
    return Comparison(video, log.pipes[video], inspection, outcomes, extras, logged.notes)


def cautions(comparisons: Sequence[Comparison], log: Log) -> Iterator[str]:
    """What a reader must know before trusting the figures."""
    if any(one.inspection.video.simulated for one in comparisons):
        yield "This footage is simulated. It says little about real pipe."
    for one in comparisons:
        if one.inspection.HasField("error"):
            yield f"{one.video} was not analysed, and its defects count as not found: {one.inspection.error}"
    compared = {one.video for one in comparisons}
    if unlogged := [video for video in log.pipes if video not in log.videos]:
        fate = "taken as clean pipe (see --unlogged)" if unlogged[0] in compared else "left out"
        yield f"Videos with no row in the log are {fate}: {len(unlogged)}, such as {unlogged[0].name}."
    if log.problems:
        yield f"Problems in the log: {len(log.problems)}. A defect whose row is bad may count as an extra."
    spans = [sighting_spans(one.inspection.findings) for one in comparisons]
    times = [np.array([d.time for d in log.videos.get(one.video, VideoLog()).defects]) for one in comparisons]
    if offset := likely_offset(spans, times):
        option = (
            f" Try --time-offset {log.source.offset + offset:g}." if log.source.offset is not None else ""
        )
        yield f"The log seems to run about {abs(offset)} s {'late' if offset < 0 else 'early'}.{option}"
    if len({one.pipe for one in comparisons}) < _FEW_PIPES:
        yield f"With fewer than {_FEW_PIPES} pipes, the confidence intervals are likely too narrow."


def _is_within(defect: Entry, video: Path, inspection: Inspection, log: Log) -> bool:
    duration = seconds(inspection.video.duration)
    if inspection.HasField("error") or -LATEST <= defect.time <= duration + LATEST:
        return True
    log.reject(defect.line, f"{defect.time:g} s is outside {video.name}, which lasts {clock(duration)}")
    return False
