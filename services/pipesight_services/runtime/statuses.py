"""The one mapping between domain errors and statuses with typed reasons."""

import errno
import logging

import grpc
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status
from grpc import StatusCode

from pipesight.errors import ERROR_DOMAIN, ApiError
from pipesight.names import shown
from pipesight_services import errors
from pipesight_services.runtime.calls import note_failure

_log = logging.getLogger(__name__)
_MOST_MESSAGE_LETTERS = 400  # A status travels in a header, and gRPC drops those over 8 KB.

_STATUSES: dict[type[errors.PipesightError], tuple[StatusCode, str]] = {
    errors.TokenError: (StatusCode.UNAUTHENTICATED, "TOKEN_INVALID"),
    errors.ScopeError: (StatusCode.PERMISSION_DENIED, "SCOPE_MISSING"),
    errors.RequestError: (StatusCode.INVALID_ARGUMENT, "REQUEST_INVALID"),
    errors.InputError: (StatusCode.INVALID_ARGUMENT, "INPUT_UNUSABLE"),
    errors.LimitError: (StatusCode.INVALID_ARGUMENT, "LIMIT_EXCEEDED"),
    errors.NotFoundError: (StatusCode.NOT_FOUND, "NOT_FOUND"),
    errors.RequestIdError: (StatusCode.ALREADY_EXISTS, "REQUEST_ID_REUSED"),
    errors.StateError: (StatusCode.FAILED_PRECONDITION, "WRONG_STATE"),
    errors.BundleError: (StatusCode.FAILED_PRECONDITION, "BUNDLE_UNUSABLE"),
    errors.OffsetError: (StatusCode.ABORTED, "OFFSET_MISMATCH"),
    errors.ConflictError: (StatusCode.ABORTED, "ETAG_MISMATCH"),
    errors.HashError: (StatusCode.INVALID_ARGUMENT, "HASH_MISMATCH"),
    errors.OverloadedError: (StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED"),
    errors.DiskFullError: (StatusCode.RESOURCE_EXHAUSTED, "DISK_FULL"),
    errors.UnavailableError: (StatusCode.UNAVAILABLE, "UNAVAILABLE"),
    errors.PipesightError: (StatusCode.INTERNAL, "INTERNAL"),  # Last, since it matches all of the above.
}
# What gRPC itself reports when the other side is down, stopping or silent.
_OUTAGES = (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED)


def api_error(error: Exception) -> ApiError:
    """What the caller is told. An unexpected error is logged, and its details stay here."""
    failure = _api_error(error)
    note_failure(failure.code.name)
    return failure


def _api_error(error: Exception) -> ApiError:
    if any(
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT) for cause in (error, error.__cause__)
    ):
        _log.error("a disk is full: %s", error)
        error = errors.DiskFullError("the server's disk is full")
    for kind, (code, reason) in _STATUSES.items():
        if isinstance(error, kind):
            return ApiError(code, reason, shown(str(error))[:_MOST_MESSAGE_LETTERS])
    _log.error("unexpected error", exc_info=error)
    return ApiError(StatusCode.INTERNAL, "INTERNAL", f"unexpected {type(error).__name__} in the server")


def status_message(error: ApiError) -> Status:
    status = Status(code=error.code.value[0], message=str(error))
    status.details.add().Pack(ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN))
    return status


def domain_error(error: grpc.RpcError, service: str) -> errors.PipesightError:
    """The way back, for a client of `service`."""
    failure = ApiError.from_rpc(error)
    message = f"{service}: {failure}"
    for kind, (_, reason) in _STATUSES.items():
        if reason == failure.reason:
            return kind(message)
    if failure.code in _OUTAGES:
        return errors.UnavailableError(message)
    if failure.code == StatusCode.RESOURCE_EXHAUSTED and "larger than max" not in message:
        return errors.OverloadedError(message)
    return errors.PipesightError(message)
