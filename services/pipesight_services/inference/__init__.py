"""Bundles, and the backends that run their networks."""

import os

# Both runtimes report usage unless these are set before they are imported.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
