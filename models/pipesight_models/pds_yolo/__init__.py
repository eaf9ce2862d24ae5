"""PDS-YOLO, as an Ultralytics model."""

import os

# Ultralytics reads these on import; by default it probes the network, reports usage and installs packages.
os.environ["YOLO_OFFLINE"] = "1"
os.environ["YOLO_AUTOINSTALL"] = "0"
os.environ["YOLO_VERBOSE"] = "0"
