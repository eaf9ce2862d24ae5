"""What the manifests call things."""

from enum import Enum

NAMESPACE = "pipesight"
OURS = "app.kubernetes.io/name=pipesight"
EDGE = "pipesight/edge"
"""The key of an edge node's label and of its taint. The value is the profile."""
BUNDLE_CONTAINER = "bundle"


class Profile(str, Enum):
    JETSON_ORIN = "jetson-orin"
    JETSON_NANO = "jetson-nano"
