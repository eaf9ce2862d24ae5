"""Users' CSV files, as spreadsheets and people save them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pipesight_services.errors import InputError
from pipesight_services.times import parse_seconds

MOST_BYTES = 64 << 20
_NUMBER = re.compile(r"[+-]?(?:\d{1,15}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d{1,2})?")
_SCIENTIFIC = re.compile(r"\d(?:\.\d+)?[eE][+-]?\d{1,2}")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}(?!\d)")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: Mapping[str, str]
    """By the reader's names for the columns. A column that the file lacks is not in it."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def number(self, column: str, unit: str = "") -> float | None:
        """None for an empty cell. `unit` may follow the number."""
        if not (text := self[column]):
            return None
        digits = unicodedata.normalize("NFKC", text).casefold().removesuffix(unit).strip()
        digits = re.sub(r"(?<=\d) (?=\d{3}(?!\d))", "", digits).replace("\N{MINUS SIGN}", "-")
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
        if _SCIENTIFIC.fullmatch(self[column]):  # As NumPy and MATLAB write every number.
            return float(self[column])
        if (time := parse_seconds(self[column])) is None:
            raise self.error(f"{self[column]!r} is not a time in seconds, mm:ss or hh:mm:ss")
        if _THOUSANDS.match(self[column]):
            raise self.error(f"the comma in {self[column]!r} may mark decimals or thousands; use mm:ss")
        return time


def read_table(
    path: Path,
    required: Sequence[str | tuple[str, ...]],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Collection[str]] | None = None,
    encoding: str = "utf-8",
    on_bad_row: Callable[[InputError, Row], None] | None = None,
) -> Iterator[Row]:
    """The rows that hold anything, below the first line that names each required column, or one of a tuple.

    Only the letters and digits of a heading count, in any case. `aliases` gives a column's other headings.
    A row with too many cells raises InputError, unless `on_bad_row` takes it.
    """
    lines = _lines(path, encoding)
    needs = [(one,) if isinstance(one, str) else one for one in required]
    columns = (*(name for need in needs for name in need), *optional)
    names = {_key(name): one for one in columns for name in (one, *(aliases or {}).get(one, ()))}
    skipped, separator, header = _find_header(path, lines, names, needs)
    for line, cells in _records(path, lines, skipped, separator):
        padded = cells + [""] * len(header)
        row = Row(path, line, {name: cell for name, cell in zip(header, padded, strict=False) if name})
        if any(cells[len(header) :]):
            error = row.error(f"more cells than the header has; quote any that holds a {separator!r}")
            if not on_bad_row:
                raise error
            on_bad_row(error, row)
        elif any(cells) and any(names.get(_key(row[name])) != name for name in row.cells):  # A header again.
            yield row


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


def _records(path: Path, lines: list[str], skipped: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a stray quote would swallow the rows after it.
    reader = csv.reader(lines[skipped:], delimiter=separator, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end with its quote ({error})"
        ) from error


def _find_header(
    path: Path, lines: list[str], names: Mapping[str, str], needs: Sequence[tuple[str, ...]]
) -> tuple[int, str, list[str | None]]:
    listed = " and ".join(repr(need[0]) for need in needs)
    for number, line in enumerate(lines, start=1):
        readings = []
        for separator in ",;\t|":
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=separator, skipinitialspace=True), [])
            header = [names.get(_key(cell)) for cell in cells]
            if all(set(need) & set(header) for need in needs):
                readings.append((separator, header))
        if readings:
            separator, header = max(readings, key=lambda reading: len(reading[1]))
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise InputError(
                    f"{path}, line {number}: two headings mean {twice[0]!r}; they must each name one column"
                )
            return number, separator, header
    raise InputError(f"{path}: no header row with the column{'s' * (len(needs) > 1)} {listed}")
