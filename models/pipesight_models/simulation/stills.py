"""Single pictures with boxes, in YOLO's layout, for training the detector."""

import math
from collections.abc import Iterator
from itertools import count as count_from
from itertools import islice
from pathlib import Path

import cv2

from pipesight_models.simulation.camera import Pose, outward
from pipesight_models.simulation.chance import Chance
from pipesight_models.simulation.defects import LABEL_SHARES, Defect, place_defect
from pipesight_models.simulation.imaging import Imager
from pipesight_models.simulation.overlay import Overlay, remark
from pipesight_models.simulation.scene import Box, Layout, Scene, defect_box, draw_joint_spacing
from pipesight_models.simulation.settings import LABELS, SurveySettings
from pipesight_services.arrays import Image
from pipesight_services.errors import InputError

STILL_SIZE = (400, 320)
_STILLS_PER_PIPE = 5
_SOUND_SHARE = 0.45
_APART = 60.0
"""Defects lie so far apart that a picture never shows two."""

Still = tuple[Image, tuple[str, Box] | None]


def write_stills(folder: Path, count: int, seed: int, settings: SurveySettings) -> None:
    """Add `count` stills to a data set. Only the textures, labels and a defect count of 0 apply."""
    if count < 1:
        raise InputError(f"count must be at least 1, not {count}")
    chance = Chance(seed, "stills")
    images, labels = folder / "images" / "train", folder / "labels" / "train"
    try:
        images.mkdir(parents=True, exist_ok=True)
        labels.mkdir(parents=True, exist_ok=True)
        names = "".join(f"  {index}: {label}\n" for index, label in enumerate(LABELS))
        (folder / "data.yaml").write_text(f"train: images/train\nval: images/train\nnames:\n{names}")
        stills = (still for _ in count_from() for still in _pipe_stills(chance.whole(0, 2**62), settings))
        for number, (picture, labelled) in enumerate(islice(stills, count)):
            stem, quality = f"sim_{seed}_{number:05}", [cv2.IMWRITE_JPEG_QUALITY, chance.whole(55, 92)]
            encoded = cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), quality)[1]
            (images / f"{stem}.jpg").write_bytes(encoded.tobytes())
            (labels / f"{stem}.txt").write_text(_yolo_line(*labelled) if labelled else "")
    except OSError as error:
        raise InputError(f"{folder}: cannot write the stills ({error.strerror})") from error


def _yolo_line(label: str, box: Box) -> str:
    left, top, right, bottom = box
    values = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    return f"{LABELS.index(label)} {' '.join(f'{value:.5f}' for value in values)}\n"


def _pipe_stills(seed: int, settings: SurveySettings) -> Iterator[Still]:
    chance = Chance(seed, "pipe stills")
    spacing = draw_joint_spacing(chance)
    shares = {label: LABEL_SHARES[label] for label in settings.labels or LABELS}
    sound = [settings.defect_count == 0 or chance.happens(_SOUND_SHARE) for _ in range(_STILLS_PER_PIPE)]
    defects = [
        place_defect(chance, chance.weighted(shares), _APART * (index + chance.between(1, 1.3)), spacing)
        for index in range(sound.count(False))
    ]
    scene = Scene(seed, Layout(spacing, defects, [-10 * _APART]), settings.textures, settings.material)
    for index in range(_STILLS_PER_PIPE):
        # A new camera for each still is cheap; a new pipe is not.
        camera_seed = chance.whole(0, 2**62)
        imager, labelled = Imager(camera_seed, scene, *STILL_SIZE), None
        caption = remark(chance) if chance.happens(0.2) else None
        if index < len(defects):
            pose = _defect_pose(chance, defects[index])
            box = defect_box(imager.view(pose), index)
            if box is None or _barely_shows(box):
                continue
            labelled = defects[index].label, box
        else:
            pose = _sound_pose(chance, scene.layout)
        smear = (chance.around(0.3), chance.around(0.15)) if chance.happens(0.12) else (0.0, 0.0)
        picture = imager.photograph(pose, turn_rate=smear)
        if chance.happens(0.85):
            Overlay(camera_seed, *STILL_SIZE).draw(picture, chance.between(0, 90), caption)
        yield picture, labelled


def _barely_shows(box: Box) -> bool:
    left, top, right, bottom = box
    cut_off = min(left, top) == 0 or max(right, bottom) == 1
    return (right - left) * (bottom - top) < (0.05 if cut_off else 0.005)


def _pose(chance: Chance, z: float, clock: float = 0.0, turn: float = 0.0, zoom: float = 1.0) -> Pose:
    out_x, out_y = outward(clock)
    pan, tilt = turn * out_x + chance.around(0.1), turn * out_y + chance.around(0.08)
    return Pose(
        z, chance.between(-0.12, 0.12), chance.between(-0.15, 0.3), pan, tilt, chance.around(0.08), zoom
    )


def _defect_pose(chance: Chance, defect: Defect) -> Pose:
    if chance.happens(0.5 if defect.on_wall else 0.12):
        short = chance.between(-0.1, 0.9) if defect.on_wall else chance.between(0.9, 1.5)
        zoom = chance.pick((1, 1, chance.between(1, 1.8)))
        return _pose(chance, defect.z - short, defect.clock, math.atan2(1, short), zoom)
    back = chance.between(0.9, 2.4) if defect.on_wall else chance.between(1.3, 3.0)
    return _pose(chance, defect.near - back + defect.length / 4, defect.clock, chance.between(0, 0.25))


def _sound_pose(chance: Chance, layout: Layout) -> Pose:
    joint = -chance.whole(3, 20) * layout.joint_spacing
    subject = chance.weighted({"joint ahead": 52, "pipe": 18, "wall": 16, "joint close": 8, "manhole": 6})
    clock = chance.between(-2.3, 2.3)
    if subject == "joint ahead":
        return _pose(chance, joint - chance.between(1.1, 4))
    if subject == "joint close":
        return _pose(chance, joint - chance.between(0, 0.8), clock, chance.between(0.8, 1.6))
    if subject == "manhole":
        shaft = layout.manholes[0]
        return (
            _pose(chance, shaft, 0, 1.3)
            if chance.happens(0.5)
            else _pose(chance, shaft - chance.between(0, 5))
        )
    z = joint + chance.between(0, layout.joint_spacing)
    return _pose(chance, z, clock, chance.between(0.5, 1.6) if subject == "wall" else 0)
