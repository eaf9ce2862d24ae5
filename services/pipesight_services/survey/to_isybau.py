"""ISYBAU XML 2013, coded in plain EN 13508-2:2011."""

import hashlib
import re
from datetime import date
from xml.etree import ElementTree

from pipesight.v1.inspection_pb2 import Direction, Inspection
from pipesight.v1.survey_pb2 import Code, Observation
from pipesight_services.survey import notes
from pipesight_services.survey.export import Files, ReadKeyFrame
from pipesight_services.survey.formats import FILES
from pipesight_services.survey.isybau_envelope import ORDER, Tree, envelope
from pipesight_services.survey.lengths import METERS, convert, travel
from pipesight_services.survey.observations import size_in
from pipesight_services.survey.stations import Conventions, Station, photos, stations
from pipesight_services.survey.tables import EN, CodeTables

_RULES = Conventions(
    EN,
    general=Code(standard=EN, code="BDA"),
    unseen=Code(standard=EN, code="BDG", characterisation="Z"),
    unseen_runs=True,
    start=Code(standard=EN, code="BCD", characterisation="XP"),
    end=Code(standard=EN, code="BCE", characterisation="XP"),
    limit=1000,
)
_NAMESPACE = "http://www.ofd-hannover.la/Identifikation"
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
_MOST_NAME, _LARGEST = 30, 10_000
# The schema's own abbreviations. Other words for a material go in the remarks.
_MATERIALS = (
    "AZ B BS CNS EIS FZ GFK GG GGG KST MA OB P PC PCC PE PEHD PH PHB PP PVC PVCU SFB SPB SB ST STZ SZB ZG MIX"
)


def render(survey: Inspection, read_key_frame: ReadKeyFrame, tables: CodeTables) -> Files:
    rows, left_out = stations(survey, METERS, _RULES)
    remarks = [*notes.survey_notes(survey), *_departures(survey), *left_out]
    name = _name(notes.pipe_name(survey))
    direction = "U" if survey.pipe.direction == Direction.DIRECTION_UPSTREAM else "O"
    length = convert(travel(survey))
    conduit: Tree = {
        "Rohrleitungstyp": 0,
        "Inspektionsrichtung": direction,
        "Inspektionslaenge": f"{length:.2f}" if length and 0 < round(length, 2) < _RULES.limit else None,
        "ArtVideoreferenz": 1,
        "RGrunddaten": _basics(survey),
        "Inspektionsdaten": {"RZustand": [_row(row, survey, tables) for row in rows]} if rows else None,
    }
    inspection: Tree = {
        "Auftragskennung": ORDER,
        "Inspektionsverfahren": 0,
        "NameUntersucher": survey.review.sign_off.reviewer[:40] or None,
        "Bemerkung": " ".join(remarks),
        "Rohrleitung": conduit,
    }
    root = ElementTree.Element("Identifikation", xmlns=_NAMESPACE)
    _grow(root, envelope(survey, name, direction, inspection, date.today()))
    ElementTree.indent(root)
    contents = (ElementTree.tostring(root, "ISO-8859-1") + b"\n", notes.notes_file(survey, remarks))
    return dict(zip(FILES["isybau"], contents, strict=True)) | {
        one: read_key_frame(one) for one in photos(rows)
    }


def _name(text: str) -> str:
    """Two long names that begin alike must not become one."""
    if len(text) <= _MOST_NAME:
        return text
    return f"{text[: _MOST_NAME - 7]}~{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _departures(survey: Inspection) -> list[str]:
    pipe = survey.pipe
    names = (notes.pipe_name(survey), pipe.upstream_manhole, pipe.downstream_manhole)
    found = [f"{_name(name)} stands for {name}, which is too long." for name in names if _name(name) != name]
    if not pipe.direction:
        found.append("The direction is unknown. The format demands one, so O is only a placeholder.")
    basics = _basics(survey) or {}
    details = {
        "KnotenZulauf": pipe.upstream_manhole and f"Upstream manhole: {pipe.upstream_manhole}.",
        "KnotenAblauf": pipe.downstream_manhole and f"Downstream manhole: {pipe.downstream_manhole}.",
        "Profilhoehe": f"Diameter: {pipe.diameter_mm} mm." if pipe.diameter_mm else "",
        "Material": pipe.material and f"Material: {pipe.material}.",
    }
    return found + [text for element, text in details.items() if text and not basics.get(element)]


def _basics(survey: Inspection) -> Tree | None:
    pipe = survey.pipe
    if not (pipe.upstream_manhole and pipe.downstream_manhole):
        return None
    return {
        "KnotenZulauf": _name(pipe.upstream_manhole),
        "KnotenZulaufTyp": 0,
        "KnotenAblauf": _name(pipe.downstream_manhole),
        "KnotenAblaufTyp": 0,
        "Profilhoehe": pipe.diameter_mm if 0 < pipe.diameter_mm < _LARGEST else None,
        "Material": pipe.material.upper() if pipe.material.upper() in _MATERIALS.split() else None,
    }


def _row(row: Station, survey: Inspection, tables: CodeTables) -> Tree:
    one = row.observation or Observation()
    entry = tables.entry(row.code)
    size = size_in(one, entry.size_unit) if entry else None
    minutes, second = divmod(int(row.seconds), 60)
    frame = min(int(row.seconds % 1 * survey.video.frame_rate), 99)
    return {
        "Station": f"{row.distance + 0.0:.2f}",
        "Timecode": f"{minutes // 60:02}{minutes % 60:02}{second:02}{frame:02}",
        "InspektionsKode": row.code.code,
        "Charakterisierung1": row.code.characterisation[:1] or None,
        "Charakterisierung2": row.code.characterisation[1:] or None,
        "Quantifizierung1Numerisch": f"{size:.2f}"
        if size is not None and round(size, 2) < _LARGEST
        else None,
        "Streckenschaden": ("B" if row.ends_run else "A") if row.run else None,
        "StreckenschadenLfdNr": row.run or None,
        # An end of 00 marks a single position, so 12 is never written as 00.
        "PositionVon": f"{one.clock.from_hour:02}" if one.clock.from_hour else None,
        "PositionBis": f"{one.clock.to_hour:02}" if one.clock.from_hour else None,
        "Fotodatei": one.key_frame if one.key_frame and not row.ends_run else None,
        "Kommentar": row.remark,
    }


def _grow(parent: ElementTree.Element, tree: Tree) -> None:
    for tag, values in tree.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, dict):
                _grow(ElementTree.SubElement(parent, tag), value)
            elif value is not None:
                ElementTree.SubElement(parent, tag).text = " ".join(_NOT_XML.sub(" ", str(value)).split())
