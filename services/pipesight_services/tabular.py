"""Users' CSV files, as spreadsheets and people save them."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipesight_services.errors import InputError

MOST_BYTES = 64 << 20
_TIME = re.compile(r"(?:(?:(\d{1,9}):)?(\d{1,9}):(?=[0-5]\d(?!\d)))?(\d{1,12}(?:[.,]\d+)?)\s*s?")
_NUMBER = re.compile(r"[+-]?(?:\d{1,15}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}\s*s?")


@dataclass(frozen=True)
class Row:
    place: str
    """The file and the line, to begin a message with."""
    cells: Mapping[str, str]
    """By the reader's names for the columns. A column that the file lacks is not in it."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def number(self, column: str, unit: str = "") -> float | None:
        """None for an empty cell. `unit` may follow the number."""
        if not (text := self[column]):
            return None
        digits = text.casefold().removesuffix(unit).strip().replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(digits):
            raise self.error(f"{column} {text!r} is not a number")
        if _THOUSANDS.fullmatch(digits):
            raise self.error(f"the comma in {text!r} may mark decimals or thousands; use a point, or neither")
        return float(digits.replace(",", "."))

    def whole_number(self, column: str, least: int, most: int, unit: str = "") -> int | None:
        if (value := self.number(column, unit)) is None:
            return None
        if not value.is_integer() or not least <= value <= most:
            raise self.error(f"{column} {self[column]!r} is not a whole number from {least} to {most}")
        return int(value)

    def seconds(self, column: str) -> float:
        if not (time := _TIME.fullmatch(self[column])):
            raise self.error(f"{self[column]!r} is not a time in seconds, mm:ss or hh:mm:ss")
        if _THOUSANDS.fullmatch(time[0]):
            raise self.error(f"the comma in {time[0]!r} may mark decimals or thousands; use mm:ss")
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
        return hours * 3600 + minutes * 60 + seconds


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Collection[str]] | None = None,
    encoding: str = "utf-8",
) -> Iterator[Row]:
    """The rows that hold anything, below the first line that names every required column.

    Only the letters and digits of a heading count, in any case. `aliases` gives a column's other headings.
    """
    lines = _lines(path, encoding)
    columns = (*required, *optional)
    names = {_key(name): one for one in columns for name in (one, *(aliases or {}).get(one, ()))}
    skipped, separator, header = _find_header(path, lines, names, required)
    for place, cells in _records(path, lines, skipped, separator):
        if any(cells[len(header) :]):
            raise InputError(f"{place}: more cells than the header has; quote any that holds a {separator!r}")
        if any(cells) and [names.get(_key(cell)) for cell in cells] != header:  # Pages repeat the header.
            padded = cells + [""] * len(header)
            yield Row(place, {name: cell for name, cell in zip(header, padded, strict=False) if name})


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _lines(path: Path, encoding: str) -> list[str]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path}: over the limit of {MOST_BYTES >> 20} MiB for a table")
        with path.open(encoding=encoding, newline="") as file:
            return [line.removeprefix("\ufeff") for line in file]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: not {encoding.upper()} text; save it as 'CSV UTF-8'") from error
    except LookupError as error:
        raise InputError(f"{path}: {encoding!r} is not the name of a text encoding") from error


def _records(path: Path, lines: list[str], skipped: int, separator: str) -> Iterator[tuple[str, list[str]]]:
    # Strict, or a stray quote would swallow the rows after it.
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{path}, line {skipped + 1}"
    try:
        for cells in reader:
            yield place, [cell.strip() for cell in cells]
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise InputError(f"{place}: a quoted cell does not end with its quote ({error})") from error


def _find_header(
    path: Path, lines: list[str], names: Mapping[str, str], required: Sequence[str]
) -> tuple[int, str, list[str | None]]:
    listed = " and ".join(map(repr, required))
    for number, line in enumerate(lines, start=1):
        readings = []
        for separator in ",;\t|":
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=separator, skipinitialspace=True), [])
            header = [names.get(_key(cell)) for cell in cells]
            if set(required) <= set(header):
                readings.append((separator, header))
        if readings:
            separator, header = max(readings, key=lambda reading: len(reading[1]))
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise InputError(
                    f"{path}, line {number}: two headings mean {twice[0]!r}; they must each name one column"
                )
            return number, separator, header
    raise InputError(f"{path}: no header row with the column{'s' * (len(required) > 1)} {listed}")
