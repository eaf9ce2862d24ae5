"""A failure, as the routes outside Connect give it."""

from grpc import StatusCode
from starlette.responses import JSONResponse, Response

from pipesight_services.gateway.api.over_connect import REASON_HEADER
from pipesight_services.runtime.statuses import api_error

# As the Connect protocol has them, so that one failure has one status.
_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}


def refusal(error: Exception) -> Response:
    failure = api_error(error)
    return JSONResponse(
        {"code": failure.code.name.lower(), "message": str(failure)},
        _HTTP_STATUSES.get(failure.code, 500),
        {REASON_HEADER: failure.reason},
    )
