import av
import numpy as np
import pytest

from pipesight_services.video.pictures import Converter


@pytest.mark.parametrize("size", [(320, 256), (101, 75), (720, 480)])
@pytest.mark.parametrize("matrix", ["ITU601", "ITU709"])
@pytest.mark.parametrize("levels", ["MPEG", "JPEG"])
def test_colours_survive_any_matrix_range_and_size(size, matrix, levels):
    colour = (220, 40, 90)
    frame = av.VideoFrame.from_ndarray(np.full((480, 720, 3), colour, np.uint8), "rgb24")
    stored = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)
    picture = Converter().rgb(stored, size, 0)

    assert picture.shape == (*size[::-1], 3)
    assert np.abs(picture.astype(int) - colour).max() <= 3
