"""Lettering in the system's fonts, or the caller's."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pipesight_services.arrays import Array
from pipesight_services.errors import InputError

_SYSTEM_FOLDERS = (Path("/usr/share/fonts"), Path("/System/Library/Fonts"), Path("C:/Windows/Fonts"))
_UNASSIGNED = "\U0010fffd"


def font_files(folder: Path | None = None) -> tuple[Path, ...]:
    """Those in a folder, or the system's, of which there may be none."""
    files = (path for top in ([folder] if folder else _SYSTEM_FOLDERS) for path in top.rglob("*"))
    fonts = tuple(sorted(path for path in files if path.suffix.lower() in (".ttf", ".ttc", ".otf")))
    if folder and not fonts:
        raise InputError(f"{folder}: holds no .ttf, .ttc or .otf font")
    return fonts


@cache
def can_write(font: Path, text: str) -> bool:
    missing = lettering(_UNASSIGNED, font, 20)
    glyphs = (lettering(letter, font, 20) for letter in text)
    return all(glyph.any() and not np.array_equal(glyph, missing) for glyph in glyphs)


def lettering(text: str, font: Path | None, height: int) -> Array:
    """A line's coverage from 0 to 255, `height` rows tall. Without a font, Pillow's own is used."""
    face = _face(font, round(height * 0.8))
    margin = height // 6
    line = Image.new("L", (round(face.getlength(text)) + 2 * margin, height))
    ImageDraw.Draw(line).text((margin, round(height * 0.78)), text, 255, face, anchor="ls")
    return np.asarray(line)


@lru_cache(maxsize=8)
def _face(font: Path | None, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    try:
        return ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    except OSError as error:
        raise InputError(f"{font}: not a readable font ({error})") from error
