import io
import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from gateway_server import eventually
from pipesight_services.review.key_frames import from_original, from_playable_copy
from pipesight_services.review.playable import write_playable_copy
from pipesight_services.video.reader import VideoReader
from seeded_store import analysed, seed


def write_interlaced(path, ticks):
    """MPEG-2 with wide pixels, whose clock starts late. Only its first field counts the frames."""
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg2video", 25, {"flags": "+ildct+ilme", "bf": "2", "qmax": "2"})
        stream.cctx.width, stream.cctx.height = 96, 64
        stream.codec_context.sample_aspect_ratio = Fraction(16, 9) / Fraction(96, 64)
        for count, tick in enumerate(ticks):
            picture = np.full((64, 96, 3), 255, np.uint8)
            picture[::2] = 3 * count
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = 500 + tick, Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("ticks", [range(60), [*range(30), *range(100, 130)]], ids=["steady", "with a loss"])
def test_the_copy_shows_each_analysed_picture_at_its_time(tmp_path, ticks):
    video = write_interlaced(tmp_path / "a.mpg", ticks)
    write_playable_copy(video, copy := tmp_path / "copy.mp4", lambda _: None)
    with VideoReader(video) as reader:
        samples = list(reader.samples(3))
    assert reader.info.interlaced
    with av.open(copy) as container:
        frames = {
            round(frame.time, 3): frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)
        }
        assert container.duration / 1e6 == pytest.approx(reader.info.duration, abs=0.05)
    assert frames[0].shape == (64, 114, 3)
    assert len(frames) == 60 or reader.gaps
    content = copy.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    for sample in samples:
        shown = frames[round(sample.time, 3)]
        assert np.ptp(shown) < 12  # No comb.
        assert shown.mean() == pytest.approx(sample.image.mean(), abs=2.5)
        by_seeking = from_playable_copy(lambda start, end: [content[start:end]], len(content), sample.time)
        for picture in (by_seeking, from_original(video, sample.time)):
            assert np.mean(Image.open(io.BytesIO(picture))) == pytest.approx(shown.mean(), abs=2.5)


def test_a_copy_is_made_only_when_asked_for_and_a_failure_is_told(
    server, store, project, token, reviewer, tmp_path
):
    def prepare(name):
        return json.loads(server.post(token, "PreparePlayableCopy", {"name": name}).content)

    path = f"/v1/{reviewer.name}/files/video.mp4"
    assert server.http(token, "GET", path).status == 404
    eventually(lambda: prepare(reviewer.name)["ready"])
    assert server.http(token, "GET", path).headers["content-type"] == "video/mp4"
    added = reviewer.edit(add={"label": "roots", "key_time": {"seconds": 70}}).observation
    picture = Image.open(io.BytesIO(reviewer.client.read_file(reviewer.name, added.key_frame)))
    assert np.mean(picture) == pytest.approx(140, abs=3)

    (tmp_path / "spoilt").write_bytes(b"no longer a video")
    spoilt = seed(store, project, analysed(), tmp_path / "spoilt")
    assert "not a video" in eventually(lambda: prepare(spoilt).get("error"))
