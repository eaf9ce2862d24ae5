"""What the agent, its commands and the gateway agree on. It imports nothing heavy, for `--help`."""

import re
from pathlib import Path

from pipesight_services.errors import RequestError

DEFAULT_PAGE_PORT = 8090


def page_note(data_dir: Path) -> Path:
    """The file in which a running agent leaves its page's address."""
    return data_dir / "spool" / "page"


def check_node(node: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,253}", node):
        raise RequestError("node must be 1 to 253 letters, digits, '.', '-' and '_'")
