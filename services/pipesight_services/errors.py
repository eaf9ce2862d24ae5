"""Failures that a user can act on. Each message is one line that names the cause."""


class PipesightError(Exception):
    """Base of every expected failure."""


class InputError(PipesightError):
    """A video, image, log or data set cannot be used."""


class BundleError(PipesightError):
    """A model bundle is missing, damaged or of an unknown format."""


class SettingsError(PipesightError):
    """A server's options are unsafe, contradict each other or cannot be carried out."""


class UnavailableError(PipesightError):
    """A model service or Triton is down. It is never the video's fault: try again."""


class OverloadedError(PipesightError):
    """A queue is full. Try again."""


class DiskFullError(PipesightError):
    """The server has no room for what it was asked to keep."""


class TokenError(PipesightError):
    """The caller's token or secret is missing, unknown or revoked."""


class ScopeError(PipesightError):
    """The caller's token does not allow the call."""


class RequestError(PipesightError):
    """A field of a request is missing or wrong."""


class LimitError(PipesightError):
    """An input is over a stated limit."""


class NotFoundError(PipesightError):
    """The caller's project has no such inspection or file."""


class RequestIdError(PipesightError):
    """A request id was used before, for something else."""


class StateError(PipesightError):
    """The inspection's state does not allow the call."""


class OffsetError(PipesightError):
    """An upload does not continue from where the last one ended."""


class HashError(PipesightError):
    """An upload's bytes are not those that were announced."""


class ConflictError(PipesightError):
    """An edit was made on a review that has changed since."""
