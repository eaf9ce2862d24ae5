"""Everything that was not seen, as every export lists it."""

from dataclasses import dataclass

from pipesight import wording
from pipesight.v1.inspection_pb2 import Coverage, Gap, Inspection
from pipesight.v1.place_pb2 import Distance
from pipesight_services.survey.lengths import METERS, convert, survey_unit, unreached


@dataclass(frozen=True)
class Unseen:
    gap: Gap
    """It has no times if the camera was never there."""
    why: str

    @property
    def when(self) -> str:
        timed = self.gap.HasField("end")
        return f"{wording.clock(self.gap.start)} to {wording.clock(self.gap.end)}" if timed else ""

    def __str__(self) -> str:
        where = filter(None, (wording.place(self.gap), self.when and f"video {self.when}"))
        return f"Not seen: {', '.join(where)} ({self.why})."


def unseen_stretches(survey: Inspection) -> list[Unseen]:
    unit = survey_unit(survey)

    def distance(meters: float) -> Distance:
        return Distance(value=convert(Distance(value=meters, unit=METERS), unit) or 0, unit=unit)

    return [Unseen(gap, wording.gap_reason(gap)) for gap in _distinct_gaps(survey.coverage)] + [
        Unseen(
            Gap(start_distance=distance(start), end_distance=distance(end)),
            "beyond the camera's known travel",
        )
        for start, end in unreached(survey)
    ]


def _distinct_gaps(coverage: Coverage) -> list[Gap]:
    """Those of the pipe and those of the video, in order of time. One that is both comes once."""

    def span(gap: Gap) -> tuple[int, int]:
        return gap.start.ToMilliseconds(), gap.end.ToMilliseconds()

    def repeats(gap: Gap) -> bool:
        start, end = span(gap)
        placed = gap.HasField("start_distance") and gap.HasField("end_distance")
        alike = (span(other) for other in coverage.pipe.gaps if other.reason == gap.reason)
        return placed and any(first < end and start < last for first, last in alike)

    return sorted([*coverage.pipe.gaps, *(gap for gap in coverage.gaps if not repeats(gap))], key=span)
