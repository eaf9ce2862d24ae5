"""Pictures as JPEG."""

import cv2

from pipesight_services.arrays import Image

_KEY_FRAME_QUALITY = 88


def jpeg_bytes(picture: Image, quality: int = _KEY_FRAME_QUALITY) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
