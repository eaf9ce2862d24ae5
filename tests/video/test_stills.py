import numpy as np
import PIL.Image
import pytest

from pipesight_services.errors import InputError
from pipesight_services.video.formats import IMAGE_SUFFIXES
from pipesight_services.video.stills import read_still

EXIF_ORIENTATION, TURN_CLOCKWISE = 0x0112, 6


@pytest.mark.parametrize("suffix", sorted(IMAGE_SUFFIXES))
def test_each_format_gives_rgb(suffix, tmp_path):
    path = tmp_path / f"管道 Straße{suffix}"
    PIL.Image.new("RGB", (32, 24), (200, 100, 20)).save(path)
    image = read_still(path)
    assert (image.shape, image.dtype) == ((24, 32, 3), np.uint8)
    assert image[5, 5].tolist() == pytest.approx([200, 100, 20], abs=3)


@pytest.mark.parametrize(
    ("mode", "value", "rgb"),
    [("L", 90, [90] * 3), ("I;16", 90 * 257, [90] * 3), ("RGBA", (1, 2, 3, 200), [1, 2, 3])],
)
def test_grey_deep_and_transparent_images(mode, value, rgb, tmp_path):
    PIL.Image.new(mode, (8, 8), value).save(tmp_path / "a.png")
    assert read_still(tmp_path / "a.png")[0, 0].tolist() == rgb


def test_exif_orientation_is_applied(tmp_path):
    pixels = np.zeros((16, 32), np.uint8)
    pixels[:, :16] = 255
    exif = PIL.Image.Exif()
    exif[EXIF_ORIENTATION] = TURN_CLOCKWISE
    PIL.Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif)
    image = read_still(tmp_path / "a.jpg")
    assert image.shape == (32, 16, 3)
    assert image[:12].min() > 240


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"notes", "not an image")])
def test_other_files_are_refused(content, cause, tmp_path):
    (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_still(tmp_path / "a.jpg")


@pytest.mark.parametrize(("side", "cause"), [(1000, "damaged"), (10_000, "limit"), (14_000, "limit")])
def test_size_is_checked_before_decoding(side, cause, tmp_path, recwarn):
    path = tmp_path / "a.png"
    PIL.Image.new("1", (side, side)).save(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=cause):
        read_still(path)
    assert not recwarn
