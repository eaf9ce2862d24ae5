"""Feature rows as messages, which the features service sends and the localizer service receives."""

from pipesight.v1 import features_pb2
from pipesight_services.features.rows import FeatureRows
from pipesight_services.model_services.tensors import array_of, tensor_message

_FEATURES = ("static", "classes", "dynamic", "motion")


def rows_message(rows: FeatureRows) -> features_pb2.FeatureRows:
    features = {name: tensor_message(getattr(rows, name), "float32") for name in _FEATURES}
    return features_pb2.FeatureRows(**features, fresh=tensor_message(rows.fresh, "bool"))


def rows_of(message: features_pb2.FeatureRows, like: FeatureRows | None = None) -> FeatureRows:
    """With `like`, the features must be as wide as its."""
    fresh = array_of(message.fresh, "fresh", "bool", [None])
    widths = {name: None if like is None else getattr(like, name).shape[1] for name in _FEATURES}
    features = {
        name: array_of(getattr(message, name), name, "float32", [len(fresh), width])
        for name, width in widths.items()
    }
    return FeatureRows(**features, fresh=fresh)
