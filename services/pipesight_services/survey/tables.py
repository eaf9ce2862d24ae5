"""The standards' codes, and those that fit each label. A utility can replace any of the tables."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from pipesight.v1 import survey_pb2
from pipesight.v1.survey_pb2 import Code, Standard
from pipesight_services.errors import InputError
from pipesight_services.survey.entries import Entries, Entry, read_entries
from pipesight_services.tabular import Row, read_table

EN, PACP, CJJ = survey_pb2.STANDARD_EN_13508_2, survey_pb2.STANDARD_PACP, survey_pb2.STANDARD_CJJ_181
STANDARD_NAMES = {EN: "EN 13508-2", PACP: "PACP", CJJ: "CJJ 181"}
TABLE_NAMES = {EN: "en13508", PACP: "pacp", CJJ: "cjj181"}
_OWN_TABLES = Path(__file__).with_name("data")


@dataclass(frozen=True)
class CodeTables:
    entries: dict[Standard.ValueType, Entries]
    suggestions: dict[str, list[Code]]
    features: frozenset[str]
    """The labels that name no defect."""
    id: str = field(compare=False)
    """Changes with any of the tables."""

    @staticmethod
    def load(folder: Path | None = None) -> CodeTables:
        """Each table in `folder` replaces Pipesight's own of that name. Raises InputError."""
        if folder is None:
            return _own_tables()
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder of code tables")
        given = {path.name.casefold(): path for path in folder.iterdir()}
        if not given.keys() & (own := _own_files()).keys():
            raise InputError(f"{folder}: holds none of {', '.join(sorted(own))}")
        return _read(own | given)

    def entry(self, code: Code) -> Entry | None:
        return self.entries.get(code.standard, {}).get((code.code, code.characterisation))

    def codes(self, standard: Standard.ValueType) -> list[Code]:
        """All that a reviewer can choose from."""
        return [
            Code(standard=standard, code=code, characterisation=letters, description=entry.description)
            for (code, letters), entry in sorted(self.entries[standard].items())
        ]

    def suggest(self, label: str) -> list[Code]:
        """In each standard, the most general first. None for a label that has no row."""
        return self.suggestions.get(_label_key(label), [])

    def is_feature(self, label: str) -> bool:
        return _label_key(label) in self.features


def _own_files() -> dict[str, Path]:
    return {path.name: path for path in _OWN_TABLES.glob("*.csv")}


@cache
def _own_tables() -> CodeTables:
    return _read(_own_files())


def _label_key(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label.casefold())


def _read(files: dict[str, Path]) -> CodeTables:
    entries = {standard: read_entries(files[f"{name}.csv"]) for standard, name in TABLE_NAMES.items()}
    suggestions: dict[str, list[Code]] = {}
    features = set()
    for row in read_table(files["labels.csv"], ("label",), ("kind", *TABLE_NAMES.values())):
        if (label := _label_key(row["label"])) in suggestions:
            raise row.error(f"{row['label']!r} has a row already")
        if (kind := row["kind"].casefold()) not in ("", "defect", "feature"):
            raise row.error(f"kind {row['kind']!r} is not defect or feature")
        if kind == "feature":
            features.add(label)
        strict = files["labels.csv"].parent != _OWN_TABLES
        suggestions[label] = [code for one in entries for code in _codes(row, one, entries[one], strict)]
    digest = hashlib.sha256(repr([files[name].read_bytes() for name in sorted(_own_files())]).encode())
    return CodeTables(entries, suggestions, frozenset(features), digest.hexdigest()[:12])


def _codes(row: Row, standard: Standard.ValueType, entries: Entries, strict: bool) -> list[Code]:
    """Unless `strict`, codes that a utility left out of its table are just not suggested."""
    codes = []
    for word in re.findall(r"[^\s,;]+", row[TABLE_NAMES[standard]].upper()):
        code, _, letters = word.partition("-")
        if entry := entries.get((code, letters)):
            codes.append(
                Code(standard=standard, code=code, characterisation=letters, description=entry.description)
            )
        elif strict:
            raise row.error(f"{word} is not in {TABLE_NAMES[standard]}.csv")
    return codes
