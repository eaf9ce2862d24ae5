"""Average precision of intervals in time, as ActivityNet defines it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from pipesight_models.evaluation.precision import average_precision, match_greedily
from pipesight_services.errors import InputError
from pipesight_services.localizer.spans import span_iou


@dataclass(frozen=True)
class Segment:
    label: str
    start: float
    end: float
    score: float = 1.0


Segments = dict[str, list[Segment]]
"""By video."""


def read_segments(path: Path) -> Segments:
    """ActivityNet's truth or results, or the lines that `pipesight analyze --json` prints."""
    try:
        text = path.read_text("utf-8-sig").strip()
        first = json.JSONDecoder().raw_decode(text)[0]
        if "database" in first:
            return {video: _segments(entry["annotations"]) for video, entry in first["database"].items()}
        if "results" in first:
            return {video: _segments(entries) for video, entries in first["results"].items()}
        inspections = [json.loads(line) for line in text.splitlines() if line.strip()]
        return {PureWindowsPath(one["source"]).stem: _findings(one["findings"]) for one in inspections}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path}: not ActivityNet JSON or the output of `analyze --json` ({error!r})"
        ) from error


def _segments(entries: list[dict[str, Any]]) -> list[Segment]:
    return [
        Segment(
            entry["label"],
            float(entry["segment"][0]),
            float(entry["segment"][1]),
            float(entry.get("score", 1)),
        )
        for entry in entries
    ]


def _findings(findings: list[dict[str, Any]]) -> list[Segment]:
    return [
        Segment(
            one["label"], float(one["start"].rstrip("s")), float(one["end"].rstrip("s")), one["confidence"]
        )
        for one in findings
    ]


def interval_precision(
    truth: Segments, predictions: Segments, overlaps: Sequence[float], by_label: bool
) -> dict[float, float]:
    """Average precision at each overlap: the mean over the truth's labels, or with all labels as one."""
    labels = {segment.label if by_label else None for segments in truth.values() for segment in segments}
    if not labels:
        raise InputError("the truth holds no intervals")
    if predictions and not predictions.keys() & truth.keys():
        raise InputError(f"the truth names none of the predicted videos, such as {next(iter(predictions))!r}")
    return {
        overlap: float(np.mean([_label_precision(truth, predictions, label, overlap) for label in labels]))
        for overlap in overlaps
    }


def _label_precision(truth: Segments, predictions: Segments, label: str | None, overlap: float) -> float:
    def table(segments: list[Segment]) -> Any:
        rows = [(s.start, s.end, s.score) for s in segments if label in (None, s.label)]
        return np.array(sorted(rows, key=lambda row: -row[2])).reshape(-1, 3)

    scores, hits = [np.zeros(0)], [np.zeros(0, bool)]
    for video, segments in predictions.items():
        found = table(segments)
        scores.append(found[:, 2])
        hits.append(match_greedily(span_iou(found[:, :2], table(truth.get(video, []))[:, :2]), overlap))
    count = sum(len(table(segments)) for segments in truth.values())
    return average_precision(np.concatenate(scores), np.concatenate(hits), count)
