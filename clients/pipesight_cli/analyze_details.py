"""What the options of `pipesight analyze` say about each video."""

from pathlib import Path

from pipesight.names import shown
from pipesight.v1.inspection_pb2 import Inspection, Pipe
from pipesight.v1.place_pb2 import DistanceUnit
from pipesight.wording import UNIT_NAMES, counted
from pipesight_cli.terminal import say
from pipesight_services.distance.table import read_distance_table
from pipesight_services.errors import InputError, SettingsError
from pipesight_services.survey.pipe_details import read_pipe_details


class Details:
    """A table that serves the whole run is read at once, so that a mistake in it costs no analysis."""

    def __init__(
        self, videos: list[Path], pipes: Path | None, unit: str | None, table: Path | None, encoding: str
    ) -> None:
        self._unit: DistanceUnit.ValueType | None = {name: one for one, name in UNIT_NAMES.items()}.get(
            unit or ""
        )
        self._encoding = encoding
        self._tables = _distance_tables(table, videos) if table else {}
        self._pipes: dict[Path, Pipe] = {}
        if table and not table.is_dir():
            read_distance_table(table, self._unit, encoding)
        if pipes:
            self._pipes, strays = read_pipe_details(pipes, videos, encoding)
            if strays:
                first = f"{strays[0]['video']!r} on line {strays[0].line}"
                say(f"{pipes}: {counted(len(strays), 'row')} for no video of this run, such as {first}")

    def pipe(self, video: Path) -> Pipe | None:
        return self._pipes.get(video)

    def stated(self, video: Path) -> Inspection:
        table = self._tables.get(video)
        return Inspection(
            source=shown(video),
            pipe=self.pipe(video),
            distance_unit=self._unit,
            distance_table=read_distance_table(table, self._unit, self._encoding) if table else None,
        )


def _distance_tables(given: Path, videos: list[Path]) -> dict[Path, Path]:
    if not given.is_dir():
        if len(set(videos)) > 1:
            raise SettingsError(
                "one --distance-table fits one video; for several, give a folder of VIDEO.csv tables"
            )
        return dict.fromkeys(videos, given)
    by_name = {path.name.casefold(): path for path in given.iterdir()}
    owners: dict[Path, Path] = {}
    for video in videos:
        if (table := by_name.get(f"{video.stem}.csv".casefold())) and owners.setdefault(
            table, video
        ) != video:
            raise InputError(f"{table} may belong to {owners[table]} or to {video}; analyse them apart")
    if not owners:
        raise InputError(f"{given}: holds no table that is named after one of the videos")
    return {video: table for table, video in owners.items()}
