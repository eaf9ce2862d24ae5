import av
import cv2
import numpy as np
import pytest

from archive_forms import Form
from pipesight_services.video.reader import VideoReader

SECONDS = 12
RATE = 25
SIZE = (160, 120)


class Clip:
    """A slow pan across coloured blotches, whose picture at any moment is known."""

    seconds = SECONDS

    def __init__(self, folder):
        blotches = np.random.default_rng(0).integers(30, 225, (6, 24, 3), dtype=np.uint8)
        self._wall = cv2.resize(blotches, (SIZE[0] + SECONDS * RATE, SIZE[1]), interpolation=cv2.INTER_CUBIC)
        self.path = self.save(Form("source.mp4"), folder)

    def picture(self, time):
        left = min(int(time * RATE + 0.01), SECONDS * RATE - 1)
        return self._wall[:, left : left + SIZE[0]].copy()

    def save(self, form, folder, seconds=SECONDS):
        times = np.arange(round(seconds * RATE)) / RATE
        return form.save(
            ((t, t + 1 / RATE, av.VideoFrame.from_ndarray(self.picture(t))) for t in times), folder
        )

    def error(self, image, time):
        """Mean difference in grey levels from the true picture: about 4 for each frame out of step."""
        truth = cv2.resize(self.picture(time), image.shape[1::-1], interpolation=cv2.INTER_AREA)
        return np.abs(image.astype(int) - truth).mean()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return Clip(tmp_path_factory.mktemp("clip"))


@pytest.fixture
def read(capfd):
    """Samples a whole video, and checks that FFmpeg stays quiet."""

    def read(path, rate=3, size=(80, 64)):
        capfd.readouterr()
        with VideoReader(path) as reader:
            samples = list(reader.samples(rate, size))
        assert capfd.readouterr().err == ""
        return reader, samples

    return read
