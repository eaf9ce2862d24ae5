"""What a node may be called."""

import re

from pipesight_services.errors import RequestError


def check_node(node: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,253}", node):
        raise RequestError("node must be 1 to 253 letters, digits, '.', '-' and '_'")
