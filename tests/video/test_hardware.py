import av
import pytest

from pipesight_services.errors import SettingsError
from pipesight_services.video.container import open_container
from pipesight_services.video.hardware import DecoderName
from pipesight_services.video.pictures import Converter


def test_a_decoder_of_another_system_is_the_settings_fault_and_not_the_videos(clip):
    offered = av.codec.hwaccel.hwdevices_available()
    foreign = next(one for one in (DecoderName.D3D11VA, DecoderName.VIDEOTOOLBOX) if one.value not in offered)
    with pytest.raises(SettingsError, match=f"cannot decode with {foreign.value}: .* offers only software"):
        open_container(clip.path, foreign)


@pytest.mark.skipif("cuda" not in av.codec.hwaccel.hwdevices_available(), reason="this PyAV has no CUDA")
def test_an_absent_device_is_named(clip, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(SettingsError, match="no such device"):
        open_container(clip.path, DecoderName.CUDA)


def test_a_pyav_that_drops_the_marks_of_damage_is_refused(clip, monkeypatch):
    monkeypatch.setattr(av, "__version__", "17.1.0")
    with pytest.raises(SettingsError, match="needs PyAV 18"):
        open_container(clip.path, DecoderName.VAAPI)


@pytest.mark.parametrize("format", ["nv12", "p010le"])
def test_a_devices_pixel_format_gives_the_same_picture(clip, format):
    frame = av.VideoFrame.from_ndarray(clip.picture(1)).reformat(format=format)
    converter = Converter()
    for one in (frame, converter.planar(frame)):
        assert clip.error(converter.rgb(one, (80, 64), 0), 1) < 4
