"""A file, played as if it were a camera. What is wrong with it must not vanish in the copy."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

import av

from pipesight_services.edge.coded import COPIED_CODECS, Coded, lasting_copy, shown_at
from pipesight_services.edge.encoder import EVERY_FRAME, Encoder
from pipesight_services.edge.pictures import Pictures
from pipesight_services.errors import InputError
from pipesight_services.video.container import family_of, find_video, open_container
from pipesight_services.video.coverage import Gap, GapReason
from pipesight_services.video.info import HOLES_TAG
from pipesight_services.video.packets import PacketSource
from pipesight_services.video.promise import read_promise
from pipesight_services.video.reader import VideoReader

_CONTAINERS_WITH_TRUE_TIMES = ("mov", "matroska")


class Playback:
    """Raises InputError at once for a file that gives no picture."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with VideoReader(path) as reader, open_container(path) as container:
            self.info, stream = reader.info, find_video(container)
            if (first := next(reader.samples(1), None)) is None:
                raise InputError("no picture of the video can be decoded")
            codec, aspect = stream.codec_context, stream.sample_aspect_ratio
            self._copied = (
                family_of(stream) in _CONTAINERS_WITH_TRUE_TIMES
                and codec.name in COPIED_CODECS
                and (first.frame.width, first.frame.height) == (codec.width, codec.height)
                and (not aspect or aspect == codec.sample_aspect_ratio)
                and not next(container.demux(stream)).is_discard
                and HOLES_TAG not in container.metadata
                and not (first.turns or first.time or reader.gaps)
            )
        self._period = 1 / self.info.frame_rate

    def frames(self, pictures: Pictures, stop: threading.Event) -> Iterator[Coded | Gap]:
        """Each frame when it is due, and each loss once it is known. Times count from the first frame."""
        start = None
        for due, item in self._copy(pictures) if self._copied else self._encode(pictures):
            if isinstance(item, Coded):
                start = time.monotonic() - due if start is None else start
                if stop.wait(start + due - time.monotonic()):
                    return
            yield item

    def _copy(self, pictures: Pictures) -> Iterator[tuple[float, Coded | Gap]]:
        with open_container(self._path) as container:
            stream = find_video(container)
            promise, packets = read_promise(self._path, stream), PacketSource(container, stream)
            tick = float(stream.time_base or 0)
            decode_soon, codec = pictures.decoder_for(stream), lasting_copy(stream)
            origin, lost_since, due, reach = None, None, -self._period, 0.0
            for packet in packets:
                if packet is None or packet.is_corrupt or (stamp := shown_at(packet)) is None:
                    lost_since = reach if lost_since is None else lost_since
                    continue
                origin = stamp if origin is None else origin
                coded = Coded.of(packet, stamp - origin, self._period, codec)
                if lost_since is not None and coded.key:
                    yield due, Gap(lost_since, coded.time, GapReason.UNDECODABLE)
                    lost_since = None
                # By decoding time, or reordered frames would come in bursts.
                due = due + self._period if packet.dts is None else packet.dts * tick - origin
                reach = max(reach, coded.time + self._period)
                yield due, coded
                decode_soon(coded)
            end = reach + packets.lost_tail(promise, reach, self._period)
            yield due, Gap(reach if lost_since is None else lost_since, end, GapReason.TRUNCATED)

    def _encode(self, pictures: Pictures) -> Iterator[tuple[float, Coded | Gap]]:
        size = (self.info.width, self.info.height)
        encoder, told = Encoder(size, self._period), 0
        with VideoReader(self._path) as reader:
            for sample in reader.samples(EVERY_FRAME, size):
                frame = av.VideoFrame.from_ndarray(sample.image, format="rgb24")
                yield from ((0.0, gap) for gap in reader.gaps[told:])
                told = len(reader.gaps)
                yield from ((sample.time, coded) for coded in encoder.encode(frame, sample.time))
                pictures.show(frame)
            yield from ((0.0, gap) for gap in reader.gaps[told:])
