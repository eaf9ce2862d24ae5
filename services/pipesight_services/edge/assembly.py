"""Joins a closed survey's segments into the one video that is uploaded, with its holes stated in it."""

import errno
import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import av
import numpy as np

from pipesight.hashing import describe_file
from pipesight_services.edge.coded import Coded, MatroskaWriter
from pipesight_services.edge.encoder import EVERY_FRAME, Encoder
from pipesight_services.edge.holes import Stock, take_stock
from pipesight_services.edge.recording import LEAST_HOLE
from pipesight_services.edge.segments import read_segment
from pipesight_services.edge.spool import Survey, replace_durably
from pipesight_services.errors import InputError
from pipesight_services.video.coverage import Gap, GapReason, measure_coverage
from pipesight_services.video.info import HOLES_TAG, SIMULATED_TAG
from pipesight_services.video.reader import VideoReader

_BLANK_SIZE = (320, 240)
_THUMBNAIL = (16, 16)  # Only a sample's frame is used.


def assemble(survey: Survey) -> None:
    stock = take_stock(survey)
    draft, encoded = survey.folder / "video.new", survey.folder / "encoded.new"
    if not stock.formats:
        stock.holes.append((0.0, LEAST_HOLE))
        frames = _blank()
    elif len(stock.formats) == 1:
        frames = _copied(survey, stock)
    else:
        _encode_anew(survey, stock, encoded)
        frames = read_segment(encoded)
    with closing(MatroskaWriter(draft, {}, _tags(survey, stock))) as writer:
        for coded in frames:
            if not writer.frames and coded.time > 0:  # Times count from the first frame, so one must be at 0.
                writer.write(coded, 0.0)
            writer.write(coded, coded.time)
    replace_durably(draft, survey.video)
    encoded.unlink(missing_ok=True)
    note_upload(survey)
    if len(stock.formats) == 1 and not stock.damaged:  # The video now holds every byte of their frames.
        for index in range(len(survey.manifest.segments)):
            survey.segment_path(index).unlink(missing_ok=True)


def note_upload(survey: Survey) -> None:
    upload = describe_file(survey.video)
    survey.manifest.size_bytes, survey.manifest.sha256 = upload.size_bytes, upload.sha256
    survey.save()


def _tags(survey: Survey, stock: Stock) -> dict[str, str]:
    gaps = [Gap(start, end, GapReason.MISSING) for start, end in stock.holes]
    merged = measure_coverage(max((gap.end for gap in gaps), default=0.0), gaps).gaps
    holes = [[round(gap.start, 3), round(gap.end, 3)] for gap in merged]
    tags = {HOLES_TAG: json.dumps({"version": 1, "holes": holes})}
    return tags | ({"comment": SIMULATED_TAG} if survey.manifest.simulated else {})


def _copied(survey: Survey, stock: Stock) -> Iterator[Coded]:
    missing = stock.frames
    for index in range(len(survey.manifest.segments)):
        for coded in read_segment(survey.segment_path(index)):
            missing -= 1
            yield coded
    if missing > 0:  # No hole would tell of them, and the segments are about to go.
        raise OSError(errno.EIO, "one of them has read differently twice")


def _blank() -> Iterator[Coded]:
    """A pipe that the camera never showed still gets its inspection, which says that nothing was seen."""
    black = av.VideoFrame.from_ndarray(np.zeros((*_BLANK_SIZE[::-1], 3), np.uint8), format="rgb24")
    encoder = Encoder(_BLANK_SIZE, LEAST_HOLE)
    yield from encoder.encode(black, 0.0)


def _encode_anew(survey: Survey, stock: Stock, target: Path) -> None:
    """For a camera that came back with another size or codec. Damage, which this hides, becomes holes."""
    encoder = Encoder(max(form[:2] for form in stock.formats), stock.period)
    with closing(MatroskaWriter(target, {})) as writer:
        for index, segment in enumerate(survey.manifest.segments):
            try:
                with VideoReader(survey.segment_path(index)) as reader:
                    for sample in reader.samples(EVERY_FRAME, _THUMBNAIL):
                        for coded in encoder.encode(sample.frame, segment.start + sample.time):
                            writer.write(coded, coded.time)
                stock.holes += [(segment.start + gap.start, segment.start + gap.end) for gap in reader.gaps]
            except InputError:
                stock.holes.append((segment.start, segment.end or segment.start))
