"""Pictures that are too small or too narrow to show a pipe. Stretched, they would pass for a clear view."""

from pipesight_services.errors import InputError

_LEAST_SIDE = 48
_MOST_ELONGATION = 5


def is_sliver(width: int, height: int) -> bool:
    short, long = sorted((width, height))
    return short < _LEAST_SIDE or long > _MOST_ELONGATION * short


def check_shape(width: int, height: int) -> None:
    if is_sliver(width, height):
        raise InputError(
            f"a picture of {width}x{height} cannot be judged: its short side must be at least"
            f" {_LEAST_SIDE} pixels and 1/{_MOST_ELONGATION} of its long side"
        )
