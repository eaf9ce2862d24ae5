import errno
import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from archive_forms import FORMS, Form
from pipesight_services.errors import PipesightError
from pipesight_services.video import spool as spool_module
from pipesight_services.video.spool import FrameSpool


@pytest.mark.parametrize(
    ("form", "shape"),
    [
        (FORMS["h264"], (120, 160)),
        (FORMS["mpeg2_interlaced"], (576, 768)),
        (FORMS["ten_bit"], (120, 160)),
        (FORMS["bt709_full_range"], (120, 160)),
        (FORMS["mjpeg_mov"], (120, 160)),
        (FORMS["rotated"], (120, 160)),
        (Form("odd.avi", "mjpeg", {}, size=(161, 121), pixel_format="yuvj420p"), (121, 161)),
        (Form("rgb.mov", "png", {}, pixel_format="rgb24"), (120, 160)),
        (Form("hd.mp4", size=(1920, 1080), bt709_full_range=True), (720, 1280)),
        (Form("hd.ts", size=(1920, 1080), interlaced=True), (720, 1280)),
    ],
)
def test_what_is_put_comes_back(form, shape, clip, read, tmp_path):
    _, samples = read(clip.save(form, tmp_path, seconds=0.44))
    with FrameSpool() as spool:
        for sample in samples:
            spool.put(sample)
        for sample in samples:
            picture = spool.picture(sample.step)
            assert np.array_equal(spool.image(sample.step), sample.image)
            assert picture.shape == (*shape, 3)
            assert clip.error(picture, sample.time) < 5


def test_released_frames_free_their_nameless_files(clip, read, tmp_path, monkeypatch):
    files, make_file = [], tempfile.TemporaryFile
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: files.append(make_file(dir=dir)) or files[-1])
    monkeypatch.setattr(spool_module, "SEGMENT_BYTES", 100_000)
    _, samples = read(clip.path)
    with FrameSpool(tmp_path) as spool:
        for sample in samples:
            spool.put(sample)
            spool.release_before(sample.step - 2)
            assert sum(not file.closed for file in files) <= 2
        assert list(tmp_path.iterdir()) == []
        assert np.array_equal(spool.image(33), samples[33].image)
        with pytest.raises(KeyError):
            spool.image(32)
    assert len(files) == 12
    assert all(file.closed for file in files)


def test_reading_while_another_thread_puts(clip, read):
    _, samples = read(clip.path)
    with FrameSpool() as spool, ThreadPoolExecutor(1) as writer:
        puts = [writer.submit(spool.put, replace(samples[step % 36], step=step)) for step in range(300)]
        for step, put in enumerate(puts):
            put.result()
            assert np.array_equal(spool.image(step), samples[step % 36].image)


def test_a_full_disk_is_explained(clip, read, monkeypatch):
    class FullFile(io.BytesIO):
        def writelines(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: FullFile())
    _, samples = read(clip.path)
    with FrameSpool() as spool, pytest.raises(PipesightError, match=r"No space left.*TMPDIR"):
        spool.put(samples[0])
