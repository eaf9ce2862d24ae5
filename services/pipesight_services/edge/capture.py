"""Brings a source's frames to the recorder."""

import errno
import threading

import av

from pipesight_services.edge.camera import camera_frames, open_camera
from pipesight_services.edge.coded import Coded
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.pictures import Pictures
from pipesight_services.edge.playback import Playback
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.source import Source
from pipesight_services.errors import InputError

_RECONNECT_SECONDS = 0.5
_LAST_LOOK_SECONDS = 0.3  # For the detector to see a file's last picture.
# Cameras lock an account after a run of wrong passwords.
_REFUSED_SECONDS = 30.0


def capture_camera(
    source: Source, recorder: Recorder, pictures: Pictures, notices: Notices, stop: threading.Event
) -> None:
    while not stop.is_set():
        cause, pause = "its stream has ended", _RECONNECT_SECONDS
        try:
            with open_camera(source) as camera:
                for coded in camera_frames(camera, pictures):
                    if stop.is_set():
                        return
                    notices.clear("camera", f"the camera {source.name} is back")
                    recorder.write(coded)
        except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
            cause, pause = "it refuses the user name or password", _REFUSED_SECONDS
        except av.ExitError:
            cause = "it sends nothing"
        except av.FFmpegError as error:
            cause = str(error.strerror)  # The whole message holds the address, with its password.
            if source.encrypted and error.errno == errno.EIO:  # FFmpeg says no more of a failed handshake.
                cause = "TLS failed. A camera with a certificate of its own needs --camera-ca-file"
        except InputError as error:
            cause = str(error)
        if not stop.is_set():
            recorder.lose_camera()
            notices.warn("camera", f"NO CAMERA: {source.name}: {cause}. This is a gap in the survey")
        stop.wait(pause)


def capture_file(playback: Playback, recorder: Recorder, pictures: Pictures, stop: threading.Event) -> None:
    for item in playback.frames(pictures, stop):
        if isinstance(item, Coded):
            recorder.write(item)
        else:
            recorder.note_gap(item)
    cut_short = stop.is_set()
    stop.wait(_LAST_LOOK_SECONDS)
    recorder.finish(cut_short)
