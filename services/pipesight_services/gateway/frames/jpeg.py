"""A streamed frame, decoded no larger than the detector needs."""

import io

import numpy as np
from PIL.Image import DecompressionBombError
from PIL.JpegImagePlugin import JpegImageFile

from pipesight_services.arrays import Image
from pipesight_services.errors import InputError
from pipesight_services.inference.preprocess import resize
from pipesight_services.video.shape import check_shape
from pipesight_services.video.stills import check_scans

MOST_BYTES = 4 << 20
_MOST_PIXELS = 3840 * 2160
_TOO_LARGE = f"the frame is over the limit of {_MOST_PIXELS:,} pixels"
_ENOUGH = 0.9  # Lets 480 lines be decoded at half size for a detector of 256.


def decode_frame(jpeg: bytes, size: tuple[int, int]) -> Image:
    if len(jpeg) > MOST_BYTES:
        raise InputError(f"the frame is over the limit of {MOST_BYTES:,} bytes")
    check_scans(jpeg)
    try:
        with JpegImageFile(io.BytesIO(jpeg)) as frame:
            if frame.width * frame.height > _MOST_PIXELS:
                raise InputError(_TOO_LARGE)
            check_shape(*frame.size)
            frame.draft("RGB", (int(_ENOUGH * size[0]), int(_ENOUGH * size[1])))
            return resize(np.asarray(frame if frame.mode == "RGB" else frame.convert("RGB")), size)
    except DecompressionBombError as error:
        raise InputError(_TOO_LARGE) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"the frame is not a whole JPEG: {error}") from error
