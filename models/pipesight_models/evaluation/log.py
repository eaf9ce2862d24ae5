"""What an operator's log says of each video. Times are seconds from the video's first frame."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipesight_models.evaluation import log_rows
from pipesight_models.evaluation.codes import is_note
from pipesight_models.evaluation.naming import VideoFinder, folded, pipes_of
from pipesight_services.errors import InputError
from pipesight_services.tabular import Row

NO_CODE = "(no code)"
_CONTINUOUS = re.compile(r"(?:([SA])|([FBE])|C)\s*(\d{0,3})", re.IGNORECASE)


@dataclass(frozen=True)
class LogSource:
    path: Path
    encoding: str = "utf-8"
    offset: float | None = 0.0
    """Added to every time. None counts each video's times from its earliest row, as for tape positions."""
    video_table: Path | None = None
    ignored_codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    line: int
    code: str
    time: float
    until: float
    """Later than `time` for a continuous defect."""


@dataclass
class VideoLog:
    defects: list[Entry] = field(default_factory=list)
    notes: list[Entry] = field(default_factory=list)
    complete: bool = True
    """False if a bad row may be a defect in it: then no part of it is known to be sound."""


class Log:
    """Bad rows are reported and kept in `problems`, and the rest is read."""

    def __init__(self, source: LogSource, videos: Sequence[Path], report: Callable[[str], None]) -> None:
        self.source, self._report = source, report
        self.videos: dict[Path, VideoLog] = {}
        """Those that it names."""
        self.problems: list[str] = []
        rows, stated = self._rows_by_video(VideoFinder(videos))
        self.pipes = pipes_of(videos, stated)
        self._decimal_commas = any(log_rows.has_decimal_comma(row) for own in rows.values() for row in own)
        note_codes: Counter[str] = Counter()
        for video, own in rows.items():
            self._read_video(self.videos[video], own)
            note_codes.update(filter(self._is_note, map(log_rows.code_in, own)))
        if not self.videos:
            raise InputError(f"{source.path}: no row names one of the videos")
        codes = Counter(entry.code for one in self.videos.values() for entry in one.defects)
        report(f"{source.path}: {codes.total()} defects in {len(self.videos)} videos{_listed(codes)}")
        if note_codes:
            report(f"{source.path}: {note_codes.total()} rows are not defects{_listed(note_codes)}")

    def reject(self, line: int, cause: str) -> None:
        self._problem(f"{self.source.path}, line {line}: {cause}")

    def _problem(self, text: str) -> None:
        self.problems.append(text)
        self._report(text)

    def _is_note(self, code: str) -> bool:
        return is_note(code) or folded(code) in map(folded, self.source.ignored_codes)

    def _rows_by_video(self, finder: VideoFinder) -> tuple[dict[Path, list[Row]], dict[Path, str]]:
        source = self.source
        listed = log_rows.read_video_table(source.video_table, source.encoding) if source.video_table else []
        media = {folded(row["inspection id"]): row for row in listed}
        overlong: list[tuple[InputError, Row]] = []
        sound = list(log_rows.read_rows(source.path, source.encoding, lambda *bad: overlong.append(bad)))
        rows: dict[Path, list[Row]] = defaultdict(list)
        pipes: dict[Path, str] = {}
        strays: dict[str, list[str]] = defaultdict(list)
        logged = VideoLog()
        for error, row in [*((None, row) for row in sound), *overlong]:
            naming = media.get(folded(row["inspection id"]), row)
            try:
                video = finder.find(log_rows.video_in(naming))
            except InputError as unknown:
                strays[str(unknown)].append(str(row.line))
                if not log_rows.video_in(naming) and not self._is_note(log_rows.code_in(row)):
                    logged.complete = False  # A merged cell leaves the name on the first of its rows only.
                continue
            logged = self.videos.setdefault(video, VideoLog())
            if error:
                logged.complete = False
                self._problem(str(error))
                continue
            rows[video].append(row)
            if (pipe := folded(row["pipe"] or naming["pipe"])) and pipes.setdefault(video, pipe) != pipe:
                self.reject(row.line, f"{video.name} stays with pipe {pipes[video]!r}, not {pipe!r}")
        for cause, lines in strays.items():
            self._problem(f"{source.path}, line{'s' * (len(lines) > 1)} {', '.join(lines)}: {cause}")
        return rows, pipes

    def _read_video(self, logged: VideoLog, rows: list[Row]) -> None:
        timed = []
        for row in rows:
            note = self._is_note(log_rows.code_in(row))
            try:
                timed.append((log_rows.time_in(row, self._decimal_commas), row, note))
            except InputError as error:
                if not note or self.source.offset is None:  # A note needs no time, unless it is the start.
                    logged.complete &= note
                    self._problem(str(error))
        timed.sort(key=lambda one: one[0])
        offset = self.source.offset if self.source.offset is not None else -timed[0][0] if timed else 0
        begun: dict[tuple[str, int], int] = {}
        for time, row, note in timed:
            entry = Entry(row.line, log_rows.code_in(row) or NO_CODE, time + offset, time + offset)
            if note:
                logged.notes.append(entry)
            else:
                self._add_defect(logged.defects, entry, row["continuous"], begun)
        for index in begun.values():
            self.reject(logged.defects[index].line, "a continuous defect never ends; taken as one place")

    def _add_defect(
        self, defects: list[Entry], entry: Entry, mark: str, begun: dict[tuple[str, int], int]
    ) -> None:
        """PACP pairs S01 with F01, and EN 13508-2 pairs A1 with B1, with C1 for a change in between."""
        if pair := _CONTINUOUS.fullmatch(mark):
            # A numbered pair may change its code on the way.
            key = ("" if pair[3] else folded(entry.code), int(pair[3] or 0))
            if pair[1] and key in begun:
                self.reject(defects[begun[key]].line, "a continuous defect never ends; taken as one place")
            if pair[1]:
                begun[key] = len(defects)
            elif key in begun:
                index = begun.pop(key) if pair[2] else begun[key]
                defects[index] = replace(defects[index], until=entry.time)
                return
            else:
                self.reject(entry.line, f"continuous defect {mark!r} never began; taken as one place")
        defects.append(entry)


def read_log(source: LogSource, videos: Sequence[Path], report: Callable[[str], None]) -> Log:
    try:
        return Log(source, videos, report)
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise InputError(f"{error}, or give its --encoding, such as cp1252, utf-16 or gbk") from error
        raise


def _listed(codes: Counter[str]) -> str:
    """Each code in its usual letter case."""
    usual: dict[str, str] = {}
    totals: Counter[str] = Counter()
    for code, count in codes.most_common():
        totals[usual.setdefault(code.casefold(), code)] += count
    return f" ({', '.join(f'{code} {count}' for code, count in totals.most_common())})" if codes else ""
