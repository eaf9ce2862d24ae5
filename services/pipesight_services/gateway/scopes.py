"""What a token may do. Imports nothing, so that `--help` can list the choices."""

from enum import Enum


class Scope(str, Enum):
    READ = "read"
    WRITE = "write"
    EDGE = "edge"
    ALL = "all"
