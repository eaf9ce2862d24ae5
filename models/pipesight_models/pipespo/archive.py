"""An archive made ready to learn from: the log's times placed in the features, and the pipes split."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pipesight_models.evaluation.intervals import read_segments
from pipesight_models.evaluation.lateness import LATEST, drawn_back, likely_offset
from pipesight_models.evaluation.log import Log, LogSource, VideoLog, read_log
from pipesight_models.pipespo.videos import LoggedVideo, load_videos
from pipesight_services.arrays import Array
from pipesight_services.errors import InputError
from pipesight_services.inference.bundle import Bundle

_EARLIEST = 2.0  # Seconds by which a logged time may come before the next picture of the pipe.


@dataclass(frozen=True)
class ArchiveSource:
    videos: Sequence[Path]
    log: LogSource
    cache: Path
    unlabelled: Sequence[Path] = ()
    unlogged_are_clean: bool = False
    truth: Path | None = None
    """The true intervals of some or all of the videos, in ActivityNet's layout."""


@dataclass(frozen=True)
class Archive:
    logged: list[LoggedVideo]
    unlabelled: list[LoggedVideo]
    log: Log

    def placed(self, spans: Mapping[Path, Array], report: Callable[[str], None]) -> Archive:
        """With points. `spans` are the seconds that an earlier model flags: they show how late a log is."""
        entries = {video.path: self.log.videos.get(video.path, VideoLog()) for video in self.logged}
        times = {path: np.array([one.time for one in own.defects]) for path, own in entries.items()}
        if offset := likely_offset(list(spans.values()), [times[path] for path in spans]):
            report(f"the log runs about {abs(offset)} s {'late' if offset < 0 else 'early'}: corrected")
        placed, moved = [], 0
        for video in self.logged:
            stamped = times[video.path] + offset
            starts = drawn_back(spans.get(video.path, np.zeros((0, 2))), stamped)
            moved += int((starts != stamped).sum())
            placed.append(self._with_points(video, entries[video.path], starts, offset))
        if moved:
            report(f"{moved} times that come just after a likely defect were moved back into it")
        if len({video.pipe for video in placed if len(video.points)}) < 2:
            raise InputError(
                f"{self.log.source.path}: defects in at least two pipes are needed,"
                " one to learn from and one to check"
            )
        blank = [video for video in placed if len(video.unsure) and not len(video.points)]
        return Archive([video for video in placed if video not in blank], self.unlabelled + blank, self.log)

    def _with_points(self, video: LoggedVideo, own: VideoLog, starts: Array, offset: float) -> LoggedVideo:
        seen = video.times
        points, unsure = [], [] if own.complete else [(0, len(seen))]
        for entry, start in zip(own.defects, starts, strict=True):
            row = int(np.searchsorted(seen, start, side="right")) - 1
            if row < 0 and seen[0] - start <= _EARLIEST:
                row = 0
            if row < 0 or start - seen[row] > LATEST:
                self.log.reject(entry.line, f"{video.path.name} shows no pipe at {start:g} s")
                unsure.append((0, len(seen)))
                continue
            points.append(row)
            if entry.until > entry.time:
                unsure.append((row, int(np.searchsorted(seen, entry.until + offset, side="right"))))
        return replace(
            video,
            points=np.unique(np.array(points, np.int64)),
            unsure=np.array(unsure, np.int64).reshape(-1, 2),
        )


def open_archive(source: ArchiveSource, bundle: Bundle, report: Callable[[str], None]) -> Archive:
    """The log is read first, so that a wrong one costs no hours of features."""
    others = {path.resolve() for path in source.unlabelled}
    candidates = [path for path in source.videos if path.resolve() not in others]
    log = read_log(source.log, [*candidates, *source.unlabelled], report)
    truth = _true_intervals(source.truth, candidates, report) if source.truth else {}
    if unlogged := [path for path in candidates if path not in log.videos and path not in truth]:
        fate = (
            "clean pipe"
            if source.unlogged_are_clean
            else "unlabelled; if they are clean, add --unlogged clean"
        )
        report(
            f"{len(unlogged)} videos with no row in the log, such as {unlogged[0].name}, are taken as {fate}"
        )
    labelled = {path for path in candidates if source.unlogged_are_clean or path in log.videos} | set(truth)
    loaded = load_videos([*candidates, *source.unlabelled], bundle, source.cache, report)
    videos = [replace(video, pipe=log.pipes[path]) for path, video in loaded.items()]
    videos = [video.with_truth(truth[video.path]) if video.path in truth else video for video in videos]
    if not any(video.path in labelled for video in videos):
        raise InputError(f"{source.log.path}: none of the videos that it names can be used")
    return Archive(
        [video for video in videos if video.path in labelled],
        [video for video in videos if video.path not in labelled],
        log,
    )


def _true_intervals(truth: Path, videos: Sequence[Path], report: Callable[[str], None]) -> dict[Path, Array]:
    segments = read_segments(truth)
    known = [path for path in videos if path.stem in segments]
    if not known:
        raise InputError(f"{truth} names none of the videos")
    stem, count = Counter(path.stem for path in known).most_common(1)[0]
    if count > 1:
        raise InputError(f"{truth}: {count} videos are called {stem}")
    report(f"{truth} gives the intervals of {len(known)} of {len(videos)} videos")
    return {path: np.array([(one.start, one.end) for one in segments[path.stem]]) for path in known}
