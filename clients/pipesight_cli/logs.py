"""The options of the commands that read an archive's videos and its log."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pipesight_cli.options import option
from pipesight_services.paths import require_inputs
from pipesight_services.video.formats import VIDEO_SUFFIXES

if TYPE_CHECKING:
    from pipesight_models.evaluation.log import LogSource
    from pipesight_models.pipespo.archive import ArchiveSource


class Unlogged(str, Enum):
    CLEAN = "clean"
    UNKNOWN = "unknown"


Videos = Annotated[list[Path], typer.Argument(help="Videos, or folders of them.")]
LogFile = Annotated[Path, option("--log", "A CSV of video, time and code, or PACP's conditions table.")]
Encoding = Annotated[str, option("--encoding", "The log's text encoding, such as cp1252, utf-16 or gbk.")]
TimeOffset = Annotated[
    str,
    option(
        "--time-offset", "Added to every logged time, as -8 or -1:30. `start` counts from each first row."
    ),
]
VideoTable = Annotated[
    Path | None, option("--video-table", "A CSV that gives each InspectionID its Video_Name, and its pipe.")
]
IgnoreCodes = Annotated[str, option("--ignore-codes", "Further codes that are not defects, such as TFA,BCA.")]
UnloggedVideos = Annotated[Unlogged, option("--unlogged", "What a video is if the log has no row for it.")]
Unlabelled = Annotated[
    list[Path] | None, option("--unlabelled", "Videos that nobody logged, for the pretext task alone.")
]
Cache = Annotated[Path | None, option("--cache", "Where features are kept; by default in the run's folder.")]


def log_source(log: Path, encoding: str, offset: str, video_table: Path | None, ignored: str) -> LogSource:
    from pipesight_models.evaluation.log import LogSource

    codes = tuple(code.strip() for code in ignored.split(",") if code.strip())
    return LogSource(log, encoding, _seconds(offset.strip()), video_table, codes)


def archive_source(
    videos: list[Path], log: LogSource, unlabelled: list[Path] | None, unlogged: Unlogged, cache: Path
) -> ArchiveSource:
    from pipesight_models.pipespo.archive import ArchiveSource

    logged, others = (require_inputs(paths, VIDEO_SUFFIXES) for paths in (videos, unlabelled or []))
    return ArchiveSource(logged, log, cache, others, unlogged is Unlogged.CLEAN)


def _seconds(offset: str) -> float | None:
    from pipesight_services.times import parse_seconds

    if offset.casefold() == "start":
        return None
    sign, size = (-1, offset[1:]) if offset.startswith("-") else (1, offset.removeprefix("+"))
    if (seconds := parse_seconds(size)) is None:
        raise typer.BadParameter(
            f"{offset!r} is not seconds, mm:ss, hh:mm:ss or `start`", param_hint="--time-offset"
        )
    return sign * seconds
