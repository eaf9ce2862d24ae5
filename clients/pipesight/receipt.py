"""A note in a result's folder of what the result was made from, so that a rerun can skip it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from google.protobuf.json_format import Parse, ParseError

from pipesight.folder import MESSAGE_NAME, key_frames, replace_file
from pipesight.v1.inspection_pb2 import Inspection

_NAME = "receipt.json"
_FORMAT_VERSION = 1


def write_receipt(folder: Path, inspection: Inspection, made_from: Mapping[str, str]) -> None:
    replace_file(folder / _NAME, _receipt(folder, inspection, made_from))


def finished_result(folder: Path, made_from: Mapping[str, str]) -> Inspection | None:
    """None unless the folder holds a whole and unchanged result that was made from the same."""
    try:
        written = (folder / _NAME).read_bytes()
        inspection = Parse((folder / MESSAGE_NAME).read_bytes(), Inspection())
        return inspection if written == _receipt(folder, inspection, made_from) else None
    except (OSError, ValueError, ParseError):
        return None


def _receipt(folder: Path, inspection: Inspection, made_from: Mapping[str, str]) -> bytes:
    digest = hashlib.sha256()
    for path in (MESSAGE_NAME, *key_frames(inspection)):
        digest.update((folder / path).read_bytes())
    fields = {"format_version": _FORMAT_VERSION, "made_from": made_from, "result_sha256": digest.hexdigest()}
    return (json.dumps(fields, indent=2, sort_keys=True) + "\n").encode()
