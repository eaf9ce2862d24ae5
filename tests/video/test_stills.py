import struct

import numpy as np
import PIL.Image
import pytest

from hard_inputs import STILLS, still, write
from pipesight_services.errors import InputError
from pipesight_services.video.formats import IMAGE_SUFFIXES
from pipesight_services.video.stills import decode_still, read_still

EXIF_ORIENTATION, TURN_CLOCKWISE = 0x0112, 6
EXIF_RESOLUTION, TEXT, SHORT = 0x011A, 2, 3


@pytest.mark.parametrize("suffix", sorted(IMAGE_SUFFIXES))
def test_each_format_gives_rgb(suffix, tmp_path):
    path = tmp_path / f"管道 Straße{suffix}"
    PIL.Image.new("RGB", (64, 48), (200, 100, 20)).save(path)
    image = read_still(path)
    assert (image.shape, image.dtype) == ((48, 64, 3), np.uint8)
    assert image[5, 5].tolist() == pytest.approx([200, 100, 20], abs=3)


@pytest.mark.parametrize(
    ("mode", "value", "rgb"),
    [("L", 90, [90] * 3), ("I;16", 90 * 257, [90] * 3), ("RGBA", (1, 2, 3, 200), [1, 2, 3])],
)
def test_grey_deep_and_transparent_images(mode, value, rgb, tmp_path):
    PIL.Image.new(mode, (48, 48), value).save(tmp_path / "a.png")
    assert read_still(tmp_path / "a.png")[0, 0].tolist() == rgb


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_orientation_is_applied_even_beside_a_tag_of_the_wrong_type(kind):
    pixels = np.zeros((48, 96), np.uint8)
    pixels[:, :48] = 255
    tags = struct.pack("<HHIIHHII", EXIF_ORIENTATION, SHORT, 1, TURN_CLOCKWISE, EXIF_RESOLUTION, TEXT, 2, 97)
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + tags + bytes(4)
    image = decode_still(still(kind, PIL.Image.fromarray(pixels), exif=exif))
    assert image.shape == (96, 48, 3)
    assert image[:40].min() > 240


@pytest.mark.parametrize("name", STILLS)
def test_a_bomb_or_a_part_of_a_picture_is_refused(name, tmp_path):
    with pytest.raises(InputError, match=STILLS[name][1]):
        read_still(write(STILLS, name, tmp_path))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_whole_jpeg_with_a_grey_caption_bar_and_padding_is_read(options):
    picture = PIL.Image.new("RGB", (64, 64), (128, 128, 128))
    picture.paste((200, 100, 20), (0, 0, 64, 32))
    image = decode_still(still("JPEG", picture, **options) + bytes(1000))
    assert image[-1].tolist() == [[128] * 3] * 64


def test_a_very_large_still_is_shrunk():
    assert decode_still(still("PNG", PIL.Image.new("1", (4200, 900)))).shape == (450, 2100, 3)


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
