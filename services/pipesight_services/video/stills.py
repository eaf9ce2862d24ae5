"""Reads a still photograph."""

import io
import math
import re
import warnings
from itertools import islice
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageOps

from pipesight_services.arrays import Image
from pipesight_services.errors import InputError
from pipesight_services.video.files import require_content
from pipesight_services.video.shape import check_shape

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_MOST_BYTES = 256 << 20
_MOST_PIXELS = 64_000_000
_MOST_WEBP_PIXELS = 16_000_000  # Its decoder holds four copies.
_LONGEST_SIDE_KEPT = 4096
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"
_JPEG_SCAN = re.compile(rb"\xff\xda\x00[\x08\x0a\x0c\x0e]")
_MOST_SCANS = 64
_PROGRESSIVE_SCANS = 6  # Such a JPEG cannot be read without its end marker, and covers the whole picture.
_JPEG_FILLER = 128


def read_still(path: Path) -> Image:
    """Returns the image upright and as 8-bit RGB, shrunk if it is very large. Transparency is ignored."""
    require_content(path)
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"the image is over the limit of {_MOST_BYTES >> 20} MiB")
    return decode_still(path.read_bytes())


def decode_still(content: bytes) -> Image:
    """As `read_still`, for a file's content."""
    if not content.startswith(_JPEG_START):
        return _decode(content)
    check_scans(content)
    # A lost end must not pass for sound pipe. The decoder would paint one from the zeros that stand in for
    # it, or fill it with grey on meeting the end marker. Without either, it says that data is missing.
    content = content.rstrip(b"\0")
    image = _decode(content)
    if (image[-1] == _JPEG_FILLER).all() and len(_JPEG_SCAN.findall(content)) < _PROGRESSIVE_SCANS:
        _decode(content.removesuffix(_JPEG_END) + bytes(16))
    return image


def check_scans(jpeg: bytes) -> None:
    """Each scan of a few bytes costs a pass over the whole picture. Encoders write about ten."""
    if any(islice(_JPEG_SCAN.finditer(jpeg), _MOST_SCANS, None)):
        raise InputError(f"the JPEG is over the limit of {_MOST_SCANS} scans")


def _decode(content: bytes) -> Image:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large sizes and odd EXIF data on stderr.
            with PIL.Image.open(io.BytesIO(content), formats=_FORMATS) as still:
                most = _MOST_WEBP_PIXELS if still.format == "WEBP" else _MOST_PIXELS
                if still.width * still.height > most:
                    raise _too_large(most)
                check_shape(*still.size)
                return np.array(_upright_rgb(still))
    except InputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise _too_large(_MOST_PIXELS) from error
    except PIL.UnidentifiedImageError as error:
        raise InputError("not an image in a supported format") from error
    except Exception as error:  # Pillow's parsers raise errors of many kinds.
        raise InputError(f"the image is damaged: {error}") from error


def _too_large(most: int) -> InputError:
    return InputError(f"the image is over the limit of {most:,} pixels")


def _upright_rgb(still: PIL.Image.Image) -> PIL.Image.Image:
    still.getexif()
    still.info.pop("exif", None)  # Or turning would write it anew, and fail on a camera's odd tag.
    ImageOps.exif_transpose(still, in_place=True)
    if still.mode.startswith("I"):  # Pillow would clip 16-bit grey to white, not scale it.
        still = PIL.Image.fromarray((np.asarray(still) >> 8).astype(np.uint8))
    if still.mode != "RGB":
        still = still.convert("RGB")
    factor = math.ceil(max(still.size) / _LONGEST_SIDE_KEPT)
    return still.reduce(factor) if factor > 1 else still
