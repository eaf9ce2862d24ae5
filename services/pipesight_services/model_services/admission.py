"""What a model service checks before it works for a caller."""

from concurrent.futures import CancelledError

import grpc

from pipesight_services.errors import BundleError, RequestError
from pipesight_services.inference.manifest import Part
from pipesight_services.model_services.agreement import models_id
from pipesight_services.runtime.slots import Slots


class Admission:
    """It counts calls itself, because gRPC's own limit would refuse health checks too."""

    def __init__(self, part: Part, max_calls: int) -> None:
        self._models_id = models_id(part)
        self.place = Slots(max_calls, "calls").take

    def check_models(self, expected_id: str) -> None:
        if expected_id != self._models_id:
            raise BundleError(
                f"it runs the models {self._models_id}, and its caller expects {expected_id[:64] or 'none'};"
                " start both with the same --bundle"
            )


def check_count(name: str, count: int, most: int) -> None:
    if count > most:
        raise RequestError(f"a request may hold {most} {name}, not {count}")


def check_wanted(context: grpc.ServicerContext) -> None:
    """Ends the work of a call that was cancelled, or has passed its deadline."""
    if not context.is_active():
        raise CancelledError
