"""Where the pictures come from, and how to speak of it without giving away a password."""

from __future__ import annotations

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pipesight.names import shown
from pipesight_services.errors import InputError, SettingsError

_RTSP = re.compile(r"(rtsps?)://(?:[^/?#]*@)?([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?([/?][^@]*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    kind: Literal["rtsp", "v4l2", "file"]
    name: str
    """Safe to show and to store. Some cameras take their password in the path, so that is left out too."""
    location: str = field(repr=False)
    ca_file: Path | None = None

    @property
    def encrypted(self) -> bool:
        return self.name.startswith("rtsps://")

    @property
    def tls_options(self) -> dict[str, str]:
        """Unless it is told to, FFmpeg checks no certificate."""
        authorities = self.ca_file or ssl.get_default_verify_paths().cafile
        return {"tls_verify": "1"} | ({"ca_file": str(authorities)} if authorities else {})

    @property
    def live(self) -> bool:
        return self.kind != "file"

    @classmethod
    def parse(cls, text: str, ca_file: Path | None = None) -> Source:
        if ca_file and b"CERTIFICATE-----" not in ca_file.read_bytes():
            raise SettingsError(f"{ca_file} holds no PEM certificate")
        if parts := _RTSP.fullmatch(text.strip()):
            scheme = parts[1].lower()
            name = f"{scheme}://{parts[2]}{parts[3] or ''}"
            return cls("rtsp", name, scheme + parts[0][len(scheme) :], ca_file)
        if text.startswith(("/dev/video", "/dev/v4l/")):  # It may be plugged in later.
            return cls("v4l2", shown(text), text)
        if re.search(r"[:@=]", text) and not Path(text).exists():
            raise InputError(
                "the source is not a file, nor an address of the form rtsp://[USER:PASSWORD@]HOST[:PORT]/PATH."
                " In a password or path, write @ as %40, / as %2F, ? as %3F and # as %23"
            )
        return cls("v4l2" if Path(text).is_char_device() else "file", shown(text), text)
