"""Pictures that carry their own number, so that a test can tell exactly which were lost."""

import av
import cv2
import numpy as np

_BITS = 12
_WALL = cv2.GaussianBlur(np.random.default_rng(0).uniform(0, 255, (60, 80, 3)).astype(np.uint8), (3, 3), 0)


def numbered(number, size=(320, 240)):
    picture = cv2.resize(np.roll(_WALL, number, axis=1), (320, 240), interpolation=cv2.INTER_NEAREST)
    picture = (picture * np.linspace(0.4, 1, 320)[:, None]).astype(np.uint8)
    for bit in range(_BITS):
        picture[:16, 16 * bit : 16 * bit + 16] = 255 * (number >> bit & 1)
    return av.VideoFrame.from_ndarray(cv2.resize(picture, size), format="rgb24")


def number_on(picture):
    picture = cv2.resize(picture, (320, 240))
    return sum(int(picture[4:12, 16 * bit + 4 : 16 * bit + 12].mean() > 127) << bit for bit in range(_BITS))


def numbers_in(video):
    """Each frame's time and number."""
    with av.open(video) as container:
        return [
            (frame.time, number_on(frame.to_ndarray(format="rgb24"))) for frame in container.decode(video=0)
        ]


def write_numbered(path, count, fps=10, codec="libx264", pixels="yuv420p", options=None, **settings):
    with av.open(path, "w", **settings) as container:
        stream = container.add_stream(codec, fps, {"g": str(fps), **(options or {})}, width=320, height=240)
        stream.cctx.pix_fmt, stream.cctx.bit_rate = pixels, 1_500_000
        for number in range(count):
            container.mux(stream.encode(numbered(number)))
        container.mux(stream.encode())
    return path
