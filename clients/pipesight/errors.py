"""What a failed call tells its caller. gRPC is loaded only once one has failed."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    import grpc

    from pipesight.v1.inspection_pb2 import Inspection

ERROR_DOMAIN = "pipesight"


class ApiError(Exception):
    """`reason` is an ErrorReason without its prefix, or empty if the failure did not come from Pipesight."""

    def __init__(self, code: grpc.StatusCode, reason: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason

    @classmethod
    def from_rpc(cls, error: grpc.RpcError) -> ApiError:
        from google.rpc.error_details_pb2 import ErrorInfo
        from grpc_status import rpc_status

        call, info = cast("grpc.Call", error), ErrorInfo()
        if status := rpc_status.from_call(call):
            for detail in status.details:
                detail.Unpack(info)
        return ApiError(call.code(), info.reason, call.details())


class InspectionError(ApiError):
    """An inspection failed or was cancelled. It shows nothing about the pipe."""

    def __init__(self, inspection: Inspection) -> None:
        from grpc import StatusCode

        from pipesight.v1.error_reason_pb2 import ErrorReason

        # A newer server may give a reason that this client has no name for.
        known = ErrorReason.DESCRIPTOR.values_by_number.get(inspection.error_reason)
        reason = known.name.removeprefix("ERROR_REASON_") if known else "UNSPECIFIED"
        super().__init__(StatusCode.ABORTED, reason, inspection.error)
        self.inspection = inspection


def unusable(cause: str) -> ApiError:
    """As a server would refuse the input."""
    from grpc import StatusCode

    return ApiError(StatusCode.INVALID_ARGUMENT, "INPUT_UNUSABLE", cause)
