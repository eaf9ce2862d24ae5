"""Each hardware decoder that this machine has, against software."""

import av
import numpy as np
import pytest

from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.errors import SettingsError
from pipesight_services.video.container import find_video, open_container
from pipesight_services.video.hardware import DecoderName, accelerator
from pipesight_services.video.reader import VideoReader


@pytest.fixture(scope="module", params=[one for one in DecoderName if one is not DecoderName.SOFTWARE])
def decoder(request):
    try:
        accelerator(request.param)
    except SettingsError as error:
        pytest.skip(str(error))
    return request.param


@pytest.fixture(scope="module")
def video(decoder, tmp_path_factory):
    path = tmp_path_factory.mktemp("survey") / "survey.mp4"
    write_survey(path, 900_400, SurveySettings(10, 320, 240, labels=("rupture",)))
    return path


def read(video, decoder):
    with VideoReader(video, decoder) as reader:
        return {sample.time: sample.image for sample in reader.samples(3)}, reader.gaps


def test_the_device_does_the_work(video, decoder):
    with open_container(video, decoder) as container:
        assert next(container.decode(find_video(container))).format.name == "nv12"


def test_it_gives_the_same_pictures_at_the_same_times(video, decoder):
    (found, gaps), (expected, _) = read(video, decoder), read(video, DecoderName.SOFTWARE)
    assert (found.keys(), gaps) == (expected.keys(), [])
    for time, image in expected.items():
        assert np.abs(found[time].astype(int) - image).mean() < 2


def test_a_blanked_stretch_is_still_a_gap(video, decoder, tmp_path):
    with av.open(video) as container:
        places = [packet.pos for packet in container.demux(video=0)]
    data = bytearray(video.read_bytes())
    data[places[90] : places[150]] = bytes(places[150] - places[90])
    (damaged := tmp_path / "damaged.mp4").write_bytes(data)

    pictures, gaps = read(damaged, decoder)

    assert any(gap.start <= 3.5 and gap.end >= 4.5 for gap in gaps)
    assert not any(3.5 <= time <= 4.5 for time in pictures)
