"""The way to the gateway, and whether it is open."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import grpc

from pipesight.channel import bearer, open_channel, token_from_environment
from pipesight.errors import ApiError
from pipesight.v1.frame_stream_pb2 import CheckInRequest
from pipesight.v1.frame_stream_pb2_grpc import FrameStreamServiceStub
from pipesight_services.edge import metrics
from pipesight_services.edge.notices import Notices
from pipesight_services.errors import SettingsError

_T = TypeVar("_T")
_CHECK_IN_SECONDS = 5.0
_ANSWER_SECONDS = 10.0


class Link:
    def __init__(self, address: str, ca_file: Path | None, node: str, notices: Notices) -> None:
        self.address, self.node, self._notices = address, node, notices
        self.up = False
        try:
            self.metadata = bearer(token_from_environment())
            self.channel = open_channel(address, ca_file)
        except ValueError as error:
            raise SettingsError(str(error)) from error
        self.frames = FrameStreamServiceStub(self.channel)

    def call(self, method: Callable[..., _T], request: object, seconds: float) -> _T:
        answer = method(request, timeout=seconds, metadata=self.metadata)
        metrics.LAST_CONTACT.set_to_current_time()
        return answer

    def check_in(self) -> bool:
        try:
            self.call(self.frames.CheckIn, CheckInRequest(node=self.node), _ANSWER_SECONDS)
        except grpc.RpcError as error:
            self.up = False
            self._notices.warn(
                "link", f"no link to {self.address}: {cause_of(error)}. Surveys wait in the spool"
            )
        else:
            self.up = True
            self._notices.clear("link", f"the link to {self.address} is up")
        return self.up

    def keep_checking_in(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.check_in()
            stop.wait(_CHECK_IN_SECONDS)


def cause_of(error: grpc.RpcError) -> str:
    """gRPC's own account of an outage differs at each try, and tells an operator nothing."""
    failure = ApiError.from_rpc(error)
    if failure.reason:
        return str(failure)
    return (
        "its TLS certificate is not trusted"
        if "CERTIFICATE" in str(failure).upper()
        else "it does not answer"
    )
