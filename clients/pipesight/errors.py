"""What a failed call tells its caller."""

from __future__ import annotations

from typing import cast

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

ERROR_DOMAIN = "pipesight"


class ApiError(Exception):
    """`reason` is an ErrorReason without its prefix, or empty if the failure did not come from Pipesight."""

    def __init__(self, code: grpc.StatusCode, reason: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason

    @classmethod
    def from_rpc(cls, error: grpc.RpcError) -> ApiError:
        call, info = cast(grpc.Call, error), ErrorInfo()
        if status := rpc_status.from_call(call):
            for detail in status.details:
                detail.Unpack(info)
        return cls(call.code(), info.reason, call.details())
