"""What a service and its callers must agree on: the models, and a secret."""

import json
import re

from pipesight_services.errors import SettingsError
from pipesight_services.inference.bundle import sha256
from pipesight_services.inference.manifest import Part

_PROVENANCE = {"trained_on", "epochs", "accuracy", "measured_on"}


def models_id(part: Part) -> str:
    """Changes with any weight or setting of one stage, and not with the rest of its bundle."""
    return sha256(json.dumps(part.model_dump(exclude=_PROVENANCE), sort_keys=True).encode())[:12]


def checked_secret(secret: str | None) -> str:
    if not secret:
        raise SettingsError(
            "a model service and its callers need a shared secret: set PIPESIGHT_SERVICE_SECRET,"
            " or give --service-secret"
        )
    if not re.fullmatch(r"[!-~]+", secret):  # It travels in a header.
        raise SettingsError("the service secret must be printable ASCII, with no spaces or line breaks")
    return secret
