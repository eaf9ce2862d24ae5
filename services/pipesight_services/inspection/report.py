"""The HTML report: one file, with no script, that loads nothing."""

import base64
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePath

import jinja2

from pipesight import wording
from pipesight.v1.inspection_pb2 import Inspection, Origin

_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400)
_MOST_TICKS = 10


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipesight_services.inspection"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        clock=wording.clock,
        seconds=wording.seconds,
        reason=wording.gap_reason,
        base64=lambda content: base64.b64encode(content).decode(),
        percent=lambda share: f"{100 * share:.2f}%",
    )
    return environment.get_template("report.html")


def render_report(inspection: Inspection, key_frames: Sequence[bytes]) -> Iterator[str]:
    """The page in pieces. `key_frames` holds one JPEG per finding."""
    duration = max(wording.seconds(inspection.video.duration), 1e-3)
    tick = next((step for step in _TICK_SECONDS if duration / step <= _MOST_TICKS), _TICK_SECONDS[-1])
    return _template().generate(
        inspection=inspection,
        name=PurePath(inspection.source).name,
        verdict=wording.verdict(inspection),
        duration=duration,
        ticks=range(0, int(duration * 0.97) + 1, tick),
        key_frames=key_frames,
        by_detector=Origin.ORIGIN_DETECTOR,
    )
