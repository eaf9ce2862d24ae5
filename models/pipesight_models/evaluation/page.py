"""The page of an evaluation: its figures, and pictures of what was missed and of what was extra."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import jinja2

from pipesight import wording
from pipesight.folder import folder_name
from pipesight.names import shown
from pipesight_models.evaluation.estimates import Estimate
from pipesight_models.evaluation.inspections import Comparison, InspectionScores
from pipesight_models.progress import tracked
from pipesight_services.errors import InputError
from pipesight_services.video.reader import VideoReader

PAGE_NAME, RESULTS = "evaluation.html", "results"
_LOOKS_BACK = (8, 4, 0)  # Seconds. By the logged time the camera has often turned away.
_PICTURE_WIDTH = 480
_TEMPLATES = ("pipesight_models.evaluation", "pipesight_services.survey")  # It shares the report's style.


def percent(share: Estimate) -> str:
    return f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%})"


def number(rate: Estimate) -> str:
    return f"{rate.value:.1f} ({rate.low:.1f} to {rate.high:.1f})"


def write_page(
    out: Path,
    comparisons: Sequence[Comparison],
    scores: InspectionScores,
    cautions: Sequence[str],
    problems: Sequence[str],
    tolerance: float,
) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(clock=wording.clock, seconds=wording.seconds, shown=shown)
    misses, extras = [], []
    for one in tracked(comparisons, "pictures"):
        folder = None if one.inspection.HasField("error") else f"{RESULTS}/{folder_name(one.video)}"
        missed = [outcome for outcome in one.outcomes if not outcome.found_as]
        end = max(int(wording.seconds(one.inspection.video.duration)) - 1, 0)
        looks = [
            sorted({max(min(int(m.defect.time), end) - back, 0) for back in _LOOKS_BACK}) for m in missed
        ]
        saved = (
            _save_pictures(one.video, {t for times in looks for t in times}, out / folder)
            if folder
            else set()
        )
        misses += [
            (one, folder, m, [t for t in times if t in saved]) for m, times in zip(missed, looks, strict=True)
        ]
        extras += [(one, folder, finding) for finding in one.extras]
    page = environment.get_template(PAGE_NAME).stream(
        scores=scores,
        bundle=next(one.inspection.bundle for one in comparisons if one.inspection.bundle.id),
        cautions=cautions,
        problems=problems,
        tolerance=tolerance,
        misses=misses,
        extras=sorted(extras, key=lambda extra: -extra[2].confidence),
    )
    page.dump(str(out / PAGE_NAME), encoding="utf-8", errors="replace")
    return out / PAGE_NAME


def _save_pictures(video: Path, times: set[int], folder: Path) -> set[int]:
    """The first picture from each of these seconds on. It reads from the start: seeking is unreliable."""
    paths = {time: folder / "misses" / f"{time}.jpg" for time in times}
    if wanted := sorted(time for time, path in paths.items() if not path.exists()):
        (folder / "misses").mkdir(exist_ok=True)
        with suppress(InputError), VideoReader(video) as reader:
            size = (_PICTURE_WIDTH, max(round(_PICTURE_WIDTH * reader.info.height / reader.info.width), 1))
            for sample in reader.samples(1, size):
                while wanted and wanted[0] <= sample.time:
                    picture = cv2.imencode(".jpg", cv2.cvtColor(sample.image, cv2.COLOR_RGB2BGR))[1]
                    paths[wanted.pop(0)].write_bytes(picture.tobytes())
                if not wanted:
                    break
    return {time for time, path in paths.items() if path.exists()}
