"""How results are put into words, alike in the terminal and in reports."""

import math

from google.protobuf.duration_pb2 import Duration

from pipesight.v1.inspection_pb2 import Gap, GapReason, Inspection


def seconds(time: Duration) -> float:
    return time.ToNanoseconds() / 1e9


def clock(time: Duration | float) -> str:
    """As a video player shows it: m:ss, or h:mm:ss."""
    minutes, second = divmod(int(seconds(time) if isinstance(time, Duration) else time), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def gap_reason(gap: Gap) -> str:
    return GapReason.Name(gap.reason).removeprefix("GAP_REASON_").replace("_", " ").lower()


def verdict(inspection: Inspection) -> str:
    """One sentence. It never calls a pipe clean, and never rounds up what was seen."""
    seen, count = inspection.coverage.seen_fraction, len(inspection.findings)
    if not seen:
        return "Nothing could be seen: this pipe has not been inspected."
    found = f"{count or 'No'} finding{'' if count == 1 else 's'}"
    if not inspection.coverage.gaps:
        return f"{found}. The whole video was seen."
    share = f"{min(math.floor(seen * 100), 99)}%" if seen >= 0.01 else "less than 1%"
    return f"{found} in the {share} of the video that could be seen. Nothing is known about the rest."
