"""Watches the spool's disk, and warns long before recording has to stop."""

import shutil
from dataclasses import dataclass

from pipesight_services.edge import metrics
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.recorder import Recorder
from pipesight_services.edge.spool import Spool, bytes_in

_WARNING_HOURS = 2.0
_WARNING_SHARE = 0.2
_WARNING_BYTES = 1 << 30
_SECONDS_TO_KNOW_THE_RATE = 10.0


@dataclass(frozen=True)
class Room:
    waiting_surveys: int = 0
    backlog_bytes: int = 0
    free_bytes: int = 0


def measure_room(spool: Spool, recorder: Recorder, reserve_bytes: int, notices: Notices) -> Room:
    sizes = {folder: bytes_in(folder) for folder in spool.folders()}
    # Joining a survey's segments takes as much again, and without that nothing could ever be delivered.
    to_join = max((size for folder, size in sizes.items() if not (folder / "video.mkv").exists()), default=0)
    free = max(shutil.disk_usage(spool.folder).free - reserve_bytes - to_join, 0)
    backlog, recording = sum(sizes.values()), recorder.recording
    metrics.BACKLOG.set(backlog)
    metrics.SPOOL_FREE.set(free)
    metrics.SPOOL_SIZE.set(free + backlog)

    known = recording and recording.reach > _SECONDS_TO_KNOW_THE_RATE
    rate = 2 * recording.bytes / recording.reach if recording and known else 0.0
    recorder.disk_full = not free
    if not free:
        notices.warn("disk", "NOT RECORDING: the disk is full. Deliver the spool, or free some space")
    elif free < max(_WARNING_BYTES, _WARNING_SHARE * (free + backlog), _WARNING_HOURS * 3600 * rate):
        left = f"less than {free // 10**8 / 10 + 0.1:.1f} GB is left for recording"
        notices.warn("disk", f"THE DISK IS NEARLY FULL: {left}. Deliver the spool, or free some space")
    else:
        notices.clear("disk", "the disk has room again")
    return Room(sum(not recording or folder != recording.survey.folder for folder in sizes), backlog, free)
