"""A survey as the files of one format. Each exporter is imported only when it is asked for."""

from collections.abc import Callable
from importlib import import_module

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.errors import RequestError, StateError
from pipesight_services.survey.condition import complete
from pipesight_services.survey.formats import FORMATS
from pipesight_services.survey.tables import CodeTables

ReadKeyFrame = Callable[[str], bytes]
Files = dict[str, bytes]


def export(inspection: Inspection, format: str, read_key_frame: ReadKeyFrame, tables: CodeTables) -> Files:
    """By path: the format's own files, the main one first, and then each key frame that they name."""
    if format not in FORMATS:
        raise RequestError(f"{format[:40]!r} is not an export format; use one of {', '.join(FORMATS)}")
    if not inspection.HasField("video"):
        raise StateError("there is no result to export: this pipe has not been inspected")
    survey = Inspection()
    survey.CopyFrom(inspection)
    complete(survey, tables)
    files: Files = import_module(f"{__package__}.to_{format}").render(survey, read_key_frame, tables)
    return files
