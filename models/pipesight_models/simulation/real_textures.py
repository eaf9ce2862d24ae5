"""Wall textures unwrapped from real in-pipe stills."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from pipesight_models.simulation.chance import Chance
from pipesight_services.arrays import Array
from pipesight_services.errors import InputError

_SIZE = 384
_TEXT_BAND = 0.2
_ATTEMPTS = 30


def unwrap_wall(folder: Path, chance: Chance, shape: tuple[int, int]) -> tuple[Array, Array]:
    """A still's wall as (colour, detail). Detail is a factor about 1, with the lamp's shading removed."""
    stills = _list_stills(folder)
    for _ in range(_ATTEMPTS):
        path = chance.pick(stills)
        picture = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        if picture is None:
            continue
        picture = cv2.resize(picture, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)
        plain = _plain_wall(picture, path)
        detail, known = _unwrap(picture, plain)
        if known.mean() > 0.3:
            colour = np.array(cv2.mean(picture, plain)[:3], np.float32)
            return colour * (165 / colour.max()), _tile(_fill(detail, known, chance), shape, chance)
    raise InputError(f"{folder}: none of {_ATTEMPTS} stills tried is readable and shows enough plain wall")


@lru_cache(maxsize=4)
def _list_stills(folder: Path) -> list[Path]:
    # Validation images must not reach training by way of a texture.
    training = folder / "images" / "train"
    paths = (training if training.is_dir() else folder).rglob("*")
    stills = sorted(path for path in paths if path.suffix.lower() in {".jpg", ".jpeg", ".png"})
    if not stills:
        raise InputError(f"{folder}: the textures folder holds no JPEG or PNG stills")
    return stills


def _labelled_boxes(path: Path) -> list[list[float]]:
    """The still's YOLO boxes as centre and size, or none where it has no label file."""
    head, found, tail = path.absolute().as_posix().rpartition("/images/")
    labels = Path(f"{head}/labels/{tail}").with_suffix(".txt")
    if not found or not labels.is_file():
        return []
    try:
        rows = [line.split()[1:] for line in labels.read_text().splitlines() if line.strip()]
        return [[float(x), float(y), float(width), float(height)] for x, y, width, height in rows]
    except ValueError as error:
        raise InputError(f"{labels}: not a YOLO box file ({error})") from error


def _plain_wall(picture: Array, path: Path) -> Array:
    """Leave out defects, text, blanking rectangles, and whatever is black or burnt out."""
    red, green, blue = cv2.split(picture.astype(np.int16))
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    lettering = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 70
    unfit = (blue - np.maximum(red, green) > 70) | (grey < 25) | (grey > 245) | lettering
    band = round(_TEXT_BAND * _SIZE)
    unfit[:band] = unfit[-band:] = True
    for x, y, width, height in np.array(_labelled_boxes(path)) * _SIZE:
        top, left = max(0, int(y - height / 2)), max(0, int(x - width / 2))
        unfit[top : int(y + height / 2) + 1, left : int(x + width / 2) + 1] = True
    return cv2.erode((~unfit).astype(np.uint8), np.ones((11, 11), np.uint8))


def _unwrap(picture: Array, plain: Array) -> tuple[Array, Array]:
    """Polar unwrap about the dark vanishing point: rows run along the pipe and columns round it."""
    weight = cv2.merge([plain.astype(np.float32)] * 3)
    lit = picture.astype(np.float32)
    shading = cv2.blur(lit * weight, (41, 41)) / (cv2.blur(weight, (41, 41)) + 1e-4)
    detail = np.clip((lit + 8) / (shading + 8), 0.72, 1.4)
    margin = _SIZE // 4
    middle = cv2.blur(lit[..., 1], (31, 31))[margin:-margin, margin:-margin]
    centre_x, centre_y = cv2.minMaxLoc(middle)[2]
    radius = 1 / np.linspace(1 / (0.5 * _SIZE), 1 / (0.22 * _SIZE), 128, dtype=np.float32)[:, None]
    angle = np.linspace(0, 2 * np.pi, 768, dtype=np.float32)[None]
    x, y = margin + centre_x - radius * np.sin(angle), margin + centre_y + radius * np.cos(angle)
    unwrapped = cv2.remap(detail, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return unwrapped, cv2.remap(plain, x, y, cv2.INTER_NEAREST) > 0


def _fill(detail: Array, known: Array, chance: Chance) -> Array:
    """Patch the unknown parts with known wall from elsewhere round the pipe."""
    for _ in range(6):
        shift = chance.whole(1, known.shape[1] - 1)
        detail = np.where(known[..., None], detail, np.roll(detail, shift, axis=1))
        known = known | np.roll(known, shift, axis=1)
    return np.where(known[..., None], detail, np.float32(1))


def _tile(detail: Array, shape: tuple[int, int], chance: Chance) -> Array:
    """Repeat along the pipe, turning each copy so that the repeat is hard to see."""
    copies = [
        np.roll(detail[:: chance.pick((1, -1))], chance.whole(0, detail.shape[1]), axis=1)
        for _ in range(max(1, shape[0] // 170))
    ]
    return cv2.resize(np.concatenate(copies), shape[::-1])
