"""What is true of a simulated survey, and the files that say so."""

import csv
import io
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pipesight_models.simulation.scene import Box
from pipesight_models.simulation.scenes import TrueScene
from pipesight_services.errors import InputError

FORMAT_VERSION = 1
_SUFFIX = ".truth.json"


@dataclass(frozen=True)
class TrueBox:
    time: float
    box: Box


@dataclass(frozen=True)
class TrueInterval:
    label: str
    form: str
    start: float
    end: float
    logged: float
    """The time in the operator's log."""
    stopped: bool
    distance: float
    """The counter's reading, in the survey's unit, with the camera level with the defect's middle."""
    clock: int
    boxes: tuple[TrueBox, ...]


@dataclass(frozen=True)
class SurveyTruth:
    video: str
    seed: int
    duration: float
    distance_unit: str
    intervals: tuple[TrueInterval, ...]
    distances: tuple[tuple[float, float], ...]
    """Times with the counter's reading."""
    scenes: tuple[TrueScene, ...] = ()

    def save(self, path: Path) -> None:
        _replace(path, json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}))

    @classmethod
    def load(cls, path: Path) -> SurveyTruth:
        try:
            fields = json.loads(path.read_text(encoding="utf-8"))
            if (version := fields.pop("format_version")) != FORMAT_VERSION:
                raise InputError(f"{path}: truth format {version} is not the supported {FORMAT_VERSION}")
            fields["intervals"] = tuple(_interval(interval) for interval in fields["intervals"])
            fields["distances"] = tuple(map(tuple, fields["distances"]))
            fields["scenes"] = tuple(TrueScene(**scene) for scene in fields.get("scenes", ()))
            return cls(**fields)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: not a readable truth file ({error})") from error


def truth_path(video_path: Path) -> Path:
    return video_path.with_suffix(_SUFFIX)


def write_folder_truth(folder: Path) -> None:
    """Rebuild `truth.json` and `log.csv` from the truth of every survey in the folder."""
    database = {}
    log = io.StringIO()
    rows = csv.writer(log, lineterminator="\n")
    rows.writerow(["video", "time", "code", "distance"])
    for path in sorted(folder.glob(f"*{_SUFFIX}")):
        truth = SurveyTruth.load(path)
        database[Path(truth.video).stem] = {
            "subset": "validation",
            "duration": truth.duration,
            "annotations": [
                {"segment": [each.start, each.end], "label": each.label} for each in truth.intervals
            ],
        }
        rows.writerows(
            [truth.video, _clock_time(each.logged), each.label, f"{each.distance:.2f}"]
            for each in truth.intervals
        )
    _replace(folder / "truth.json", json.dumps({"database": database}, indent=1))
    _replace(folder / "log.csv", log.getvalue())


def _interval(fields: dict[str, Any]) -> TrueInterval:
    fields["boxes"] = tuple(TrueBox(each["time"], tuple(each["box"])) for each in fields["boxes"])
    return TrueInterval(**fields)


def _clock_time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60:02}:{minutes % 60:02}:{tenths / 10:04.1f}"


def _replace(path: Path, text: str) -> None:
    """Readers, and a run that resumes, never see half a file."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error
