"""How much two boxes of the API share."""

from pipesight.v1.detection_pb2 import Box


def area(box: Box) -> float:
    return (box.right - box.left) * (box.bottom - box.top)


def shared_area(first: Box, second: Box) -> float:
    width = min(first.right, second.right) - max(first.left, second.left)
    height = min(first.bottom, second.bottom) - max(first.top, second.top)
    return max(width, 0.0) * max(height, 0.0)
