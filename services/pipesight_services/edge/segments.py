"""Reads back a segment, which may end in the middle of a frame."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av

from pipesight_services.edge.coded import Coded, shown_at
from pipesight_services.errors import InputError
from pipesight_services.video.container import find_video, open_container


def read_segment(path: Path) -> Iterator[Coded]:
    """As much as can be read. The caller can tell from the manifest whether that is all."""
    with suppress(InputError, av.FFmpegError), open_container(path) as container:
        stream = find_video(container)
        for packet in container.demux(stream):
            if packet.size and not packet.is_corrupt and (time := shown_at(packet)) is not None:
                yield Coded.of(packet, time, (packet.duration or 0) * float(stream.time_base or 0), stream)
