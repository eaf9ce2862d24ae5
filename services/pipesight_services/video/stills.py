"""Reads a still photograph."""

import io
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from pipesight_services.arrays import Image
from pipesight_services.errors import InputError
from pipesight_services.video.files import require_content

MAX_STILL_PIXELS = 64_000_000
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_TOO_LARGE = f"the image is over the limit of {MAX_STILL_PIXELS:,} pixels"


def read_still(path: Path) -> Image:
    """Returns the image upright and as 8-bit RGB. Transparency is ignored."""
    require_content(path)
    return _decode(path)


def decode_still(content: bytes) -> Image:
    """As `read_still`, for a file's content."""
    return _decode(io.BytesIO(content))


def _decode(file: Path | io.BytesIO) -> Image:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large sizes and odd EXIF data on stderr.
            with PIL.Image.open(file, formats=_FORMATS) as still:
                if still.width * still.height > MAX_STILL_PIXELS:
                    raise InputError(_TOO_LARGE)
                ImageOps.exif_transpose(still, in_place=True)
                return np.array(_eight_bit(still).convert("RGB"))
    except PIL.Image.DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError("not an image in a supported format") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"the image is damaged: {error}") from error


def _eight_bit(still: PIL.Image.Image) -> PIL.Image.Image:
    # Pillow would clip 16-bit grey to white, not scale it.
    if still.mode.startswith("I"):
        return PIL.Image.fromarray((np.asarray(still) >> 8).astype(np.uint8))
    return still
