"""Boxes as messages, unrounded."""

from pipesight.v1.detector_pb2 import PictureBoxes
from pipesight_services.detector.boxes import Boxes
from pipesight_services.model_services.tensors import array_of, tensor_message

MAX_REQUEST_PICTURES = 16


def boxes_message(boxes: Boxes) -> PictureBoxes:
    return PictureBoxes(
        corners=tensor_message(boxes.corners, "float32"),
        confidences=tensor_message(boxes.confidences, "float32"),
        classes=tensor_message(boxes.classes, "int64"),
    )


def boxes_of(message: PictureBoxes) -> Boxes:
    corners = array_of(message.corners, "corners", "float32", [None, 4])
    return Boxes(
        corners,
        array_of(message.confidences, "confidences", "float32", [len(corners)]),
        array_of(message.classes, "classes", "int64", [len(corners)]),
    )
