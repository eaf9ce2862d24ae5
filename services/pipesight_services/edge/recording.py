"""Writes one survey: frames in segments on the survey's own clock, and a note of every hole."""

from __future__ import annotations

import time
from contextlib import suppress

import av

from pipesight_services.durable import sync
from pipesight_services.edge.coded import Coded, MatroskaWriter
from pipesight_services.edge.segments import read_segment
from pipesight_services.edge.spool import Segment, Survey

SEGMENT_SECONDS = 30.0
LEAST_HOLE = 0.5
"""A break whose length no clock can tell is still a hole."""
RESUME_SECONDS = 15 * 60.0
"""After a longer break, the van may be at another pipe."""

# A cluster is held in memory until it is complete.
_SEGMENT_OPTIONS = {"live": "1", "cluster_time_limit": "200", "flush_packets": "1"}


class Recording:
    def __init__(self, survey: Survey, lost: bool) -> None:
        """`lost` says that the wait for the first picture is a hole."""
        self.survey, self._manifest = survey, survey.manifest
        self.reach = 0.0
        """The end of the latest frame."""
        self.bytes = 0
        self._lost = lost
        self._written_at = time.monotonic()
        self._writer: MatroskaWriter | None = None
        self._offset = self._earliest = 0.0

    @classmethod
    def recover(cls, survey: Survey) -> tuple[Recording, bool]:
        """Takes up what a dead agent left. Also says whether that was recent enough to go on with."""
        recording, segments = cls(survey, lost=True), survey.manifest.segments
        last = survey.segment_path(len(segments) - 1)
        away = time.time() - (last if last.exists() else survey.folder).stat().st_mtime
        recording._written_at -= min(max(away, 0), RESUME_SECONDS)
        if segments:
            if segments[-1].end is None:
                ends = [coded.time + coded.duration for coded in read_segment(last)]
                segments[-1].end, segments[-1].frames = max(ends, default=segments[-1].start), len(ends)
            recording.reach = segments[-1].end
        return recording, -1 < away < RESUME_SECONDS  # A board with no battery wakes up in the past.

    @property
    def position(self) -> float:
        return self.reach + time.monotonic() - self._written_at

    def write(self, coded: Coded) -> None:
        if self._writer is None:
            if not coded.key:
                return
            self._earliest = max(self.position, self.reach + LEAST_HOLE) if self._lost else self.reach
            self._add_hole(self.reach, self._earliest)
            self._offset, self._lost = self._earliest - coded.time, False
        if (at := coded.time + self._offset) < self._earliest - 0.001:
            return  # It leans on a frame from before the key frame.
        if self._writer is None or (coded.key and at - self._manifest.segments[-1].start >= SEGMENT_SECONDS):
            self._writer = self._next_segment(at)
        self._writer.write(coded, at)
        self.reach, self._written_at = max(self.reach, at + coded.duration), time.monotonic()
        self.bytes += len(coded.data)

    def note_hole(self, start: float, end: float) -> None:
        """On the source's clock."""
        self._add_hole(start + self._offset, end + self._offset)
        if not (self._manifest.segments or start):  # The file's first pictures are lost.
            self.reach = end
        self.survey.save()

    def interrupt(self) -> None:
        """The next frame will be on another clock, and what lies between is a hole."""
        self._lost = True
        self._close_segment()

    def sync(self) -> None:
        """For any thread: a slow card then holds up nothing else."""
        with suppress(FileNotFoundError):
            sync(self.survey.segment_path(len(self._manifest.segments) - 1))

    def close(self, cut_short: bool = False) -> None:
        if not self._manifest.live and cut_short:
            self._add_hole(self.reach, max(self._manifest.expected_end, self.reach + LEAST_HOLE))
        elif self._lost or (self._manifest.live and self.position - self.reach > LEAST_HOLE):
            self._add_hole(self.reach, max(self.position, self.reach + LEAST_HOLE))
        self._close_segment()
        self._manifest.closed = True
        self.survey.save()

    def _add_hole(self, start: float, end: float) -> None:
        if (start := round(max(start, 0), 3)) < (end := round(end, 3)):
            self._manifest.holes.append((start, end))

    def _next_segment(self, start: float) -> MatroskaWriter:
        self._close_segment()
        self._manifest.segments.append(Segment(start=start))
        path = self.survey.segment_path(len(self._manifest.segments) - 1)
        path.touch()
        self.survey.save()  # This makes the new file's name durable too.
        return MatroskaWriter(path, _SEGMENT_OPTIONS)

    def _close_segment(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            self._manifest.segments[-1].end, self._manifest.segments[-1].frames = self.reach, writer.frames
            # If the disk fails here, the segment has fewer frames than stated, which makes it a hole.
            with suppress(OSError, av.FFmpegError):
                writer.close()
                self.sync()
