"""What an operator states about a pipe."""

from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError

from pipesight.v1.inspection_pb2 import Inspection, Upload
from pipesight_services.errors import RequestError
from pipesight_services.gateway.api.requests import stated_fields

_FIELDS = {"pipe", "reference", "distance_unit"}


def checked_details(fields: object) -> dict[str, Any]:
    """By the gateway's own rules, and now: a refusal hours later would leave the survey stranded."""
    if not isinstance(fields, dict) or not fields.keys() <= _FIELDS:
        raise RequestError(f"the details must be an object with no more than {', '.join(sorted(_FIELDS))}")
    try:
        stated = ParseDict(fields, Inspection())
    except (ParseError, ValueError) as error:
        raise RequestError(str(error).splitlines()[0]) from error
    details = MessageToDict(stated, preserving_proto_field_name=True)
    if not details.get("pipe"):
        details.pop("pipe", None)
    stated.upload.CopyFrom(Upload(size_bytes=1, sha256=64 * "0"))
    stated_fields(stated, most_bytes=1)
    return details
