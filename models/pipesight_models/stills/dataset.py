"""Stills with boxes, in the YOLO layout: data.yaml, images/<split>/ and labels/<split>/."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from pipesight_services.detector.boxes import Boxes
from pipesight_services.errors import InputError
from pipesight_services.video.formats import IMAGE_SUFFIXES


@dataclass(frozen=True)
class Still:
    path: Path
    boxes: Boxes


@dataclass(frozen=True)
class Stills:
    labels: list[str]
    train: list[Still]
    val: list[Still]


def read_stills(folders: Sequence[Path]) -> Stills:
    """Join data sets. Classes are matched by name, so their order and number may differ."""
    labels: list[str] = []
    train: list[Still] = []
    val: list[Still] = []
    for folder in folders:
        names = _read_names(folder / "data.yaml")
        labels += [name for name in dict.fromkeys(names.values()) if name not in labels]
        classes = {number: labels.index(name) for number, name in names.items()}
        found = [_read_split(folder, split, classes) for split in ("train", "val")]
        if not any(found):
            raise InputError(f"{folder}: no pictures in images/train or images/val")
        train += found[0]
        val += found[1]
    return Stills(labels, train, val)


def read_training_stills(folders: Sequence[Path]) -> Stills:
    stills = read_stills(folders)
    if not stills.train:
        raise InputError(f"{folders[0]}: no pictures in images/train")
    return stills


def _read_names(path: Path) -> dict[int, str]:
    try:
        names = yaml.safe_load(path.read_bytes())["names"]
        numbered = names.items() if isinstance(names, dict) else enumerate(names)
        return {int(number): str(name) for number, name in sorted(numbered)}
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: expected YAML with the class list under 'names'") from error


def _read_split(folder: Path, split: str, classes: dict[int, int]) -> list[Still]:
    images = folder / "images" / split
    return [
        Still(
            path,
            _read_boxes(folder / "labels" / split / path.relative_to(images).with_suffix(".txt"), classes),
        )
        for path in sorted(images.rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES
    ]


def _read_boxes(path: Path, classes: dict[int, int]) -> Boxes:
    if not path.exists():  # The layout's other way to say "sound pipe".
        return Boxes.empty()
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), start=1):
        if not line.strip():
            continue
        try:
            kind, x, y, width, height = map(float, line.split())
        except ValueError as error:
            raise InputError(f"{path}, line {number}: expected 'class x y width height'") from error
        if kind not in classes:
            raise InputError(f"{path}, line {number}: class {kind:g} is not in data.yaml")
        if not all(0 <= value <= 1.001 for value in (x, y, width, height)):
            raise InputError(f"{path}, line {number}: a box is given in fractions of the picture, 0 to 1")
        rows.append([classes[int(kind)], x - width / 2, y - height / 2, x + width / 2, y + height / 2])
    table = np.array(rows).reshape(-1, 5)
    return Boxes.certain(table[:, 1:].clip(0, 1), table[:, 0])
