"""Decoding on a GPU or a video engine. PyAV is imported late, so that `--help` can list the choices."""

from __future__ import annotations

from enum import Enum
from functools import cache
from typing import TYPE_CHECKING

from pipesight_services.errors import SettingsError

if TYPE_CHECKING:
    from av.codec.hwaccel import HWAccel

_LEAST_PYAV = 18  # Before it, a frame loses its marks of damage, key frame, rotation and interlacing.


class DecoderName(str, Enum):
    SOFTWARE = "software"
    CUDA = "cuda"
    VAAPI = "vaapi"
    VIDEOTOOLBOX = "videotoolbox"
    D3D11VA = "d3d11va"


@cache
def accelerator(decoder: DecoderName) -> HWAccel | None:
    """For `av.open`. Raises SettingsError if the device is absent, which must not pass for a bad video.

    A codec that the device lacks is decoded in software, since an archive holds many.
    """
    if decoder is DecoderName.SOFTWARE:
        return None
    import av
    from av.codec.hwaccel import HWAccel, hwdevices_available

    refusal = f"cannot decode with {decoder.value}"
    if int(av.__version__.split(".")[0]) < _LEAST_PYAV:
        raise SettingsError(f"{refusal}: that needs PyAV {_LEAST_PYAV}, and this is {av.__version__}")
    offered = [one.value for one in DecoderName if one.value in ("software", *hwdevices_available())]
    if decoder.value not in offered:
        raise SettingsError(f"{refusal}: this build of PyAV offers only {', '.join(offered)}")
    settings = HWAccel(decoder.value, allow_software_fallback=True)
    try:
        settings.create(av.Codec("h264"))
    except (av.FFmpegError, NotImplementedError) as error:
        raise SettingsError(f"{refusal}: no such device or driver answers; leave out --decoder") from error
    return settings
