"""The JSON form of messages."""

import json

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def to_json(message: Message, indent: int | None = None) -> str:
    """Protobuf JSON with the proto field names and with defaults included; one line, unless indented."""
    fields = MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    return json.dumps(fields, indent=indent)
