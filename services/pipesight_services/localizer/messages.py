"""Stretches as messages."""

from pipesight.v1 import localizer_pb2
from pipesight_services.localizer.localizer import Interval, Stretch
from pipesight_services.model_services.tensors import array_of, tensor_message

MAX_REQUEST_ROWS = 256


def stretch_message(stretch: Stretch) -> localizer_pb2.Stretch:
    intervals = (localizer_pb2.StepInterval(**vars(interval)) for interval in stretch.intervals)
    return localizer_pb2.Stretch(scores=tensor_message(stretch.scores, "float32"), intervals=intervals)


def stretch_of(message: localizer_pb2.Stretch) -> Stretch:
    intervals = [Interval(one.start, one.end, one.confidence) for one in message.intervals]
    return Stretch(array_of(message.scores, "scores", "float32", [None]), intervals)
