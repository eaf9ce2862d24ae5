"""PDS-YOLO, as an Ultralytics model."""

import os
from importlib import import_module

from PIL import Image

# Ultralytics reads these on import; by default it probes the network, reports usage and installs packages.
os.environ["YOLO_OFFLINE"] = "1"
os.environ["YOLO_AUTOINSTALL"] = "0"
os.environ["YOLO_VERBOSE"] = "0"

# It also replaces Pillow's `open`, with one that blames a missing package for any file that is no picture.
_pillow_open = Image.open
import_module("ultralytics.utils.patches")
Image.open = _pillow_open
