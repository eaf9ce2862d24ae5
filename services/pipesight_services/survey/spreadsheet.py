"""Writing CSV that a spreadsheet shows as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from pipesight.wording import number

Cells = Mapping[str, str | float | None]
# Much of Europe's Excel starts a cell at each semicolon, and East Asia's takes the wide signs too.
_FORMULA_START = re.compile(r'(?:^\s*|(?<=;)"*)[=+\-@\uff1d\uff0b\uff0d\uff20]')


def write_csv(columns: Sequence[str], rows: Iterable[Cells], *, for_import: bool = False) -> bytes:
    """Excel needs a byte order mark to read UTF-8. An importer gets none, and every cell in quotes."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_ALL if for_import else csv.QUOTE_MINIMAL)
    writer.writeheader()
    writer.writerows({column: _cell(value) for column, value in row.items()} for row in rows)
    return text.getvalue().encode("utf-8" if for_import else "utf-8-sig")


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else number(value)
    text = "".join(letter if letter >= " " else " " for letter in value)
    # Excel would run text that starts like a formula. Numbers do not come this way, so -0.3 stays one.
    return _FORMULA_START.sub(r"'\g<0>", text)
