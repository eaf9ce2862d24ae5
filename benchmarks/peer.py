"""The peer: Ultralytics' YOLOv8n, on three frames a second of a video or on a folder of stills.

python benchmarks/peer.py predict MODEL SOURCE [DEVICE]
python benchmarks/peer.py export FOLDER STILLS
python benchmarks/peer.py train MODEL STILLS EPOCHS OUT
"""

import os
import sys
from pathlib import Path

SETTINGS = Path(__file__).parents[1] / "build" / "benchmarks" / "peer-settings"
SETTINGS.mkdir(parents=True, exist_ok=True)
# Read on import. Without them it and its libraries report usage and install packages.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=str(SETTINGS))
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1")


def predict(model, source, device="cpu"):
    import cv2
    from ultralytics import YOLO

    stills = next(Path(source).glob("*.jpg"), None)
    video = next(Path(source).glob("*.mp4"), source)
    stride = 1 if stills else max(round(cv2.VideoCapture(video).get(cv2.CAP_PROP_FPS) / 3), 1)
    results = YOLO(model, "detect").predict(
        source, stream=True, vid_stride=stride, device=device, conf=1.0, verbose=False
    )
    if not sum(1 for _ in results):
        sys.exit("The peer saw no pictures.")


def export(folder, stills):
    """Untrained weights cost what trained ones do. `predict` keeps no box, which favours the peer."""
    import cv2
    import numpy as np
    import torch
    from ultralytics import YOLO

    torch.manual_seed(0)
    model, weights = YOLO("yolov8n.yaml"), Path(folder, "yolov8n.pt")
    pictures = np.stack([cv2.resize(cv2.imread(one), (320, 320)) for one in Path(stills).rglob("*.jpg")])
    # With fresh norms the signal dies away, and INT8 would be calibrated on layers that are all but constant.
    for layer in model.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.model.train()(torch.from_numpy(pictures).permute(0, 3, 1, 2).flip(1) / 255)
    weights.parent.mkdir(exist_ok=True)
    model.save(weights)
    # Ultralytics still asks for TorchScript, which PyTorch has dropped. OpenVINO takes this in its place.
    torch.jit.trace = lambda network, example, **_: torch.export.export(network, (example,))
    YOLO(weights).export(format="openvino", quantize=8, imgsz=320, data=_data_set(stills))


def train(model, stills, epochs, out):
    """At the size and batch of Pipesight's own training, with no validation."""
    from ultralytics import YOLO

    model = YOLO(model)
    model.add_callback("on_fit_epoch_end", lambda run: print(f"peer epoch {run.epoch + 1}/", flush=True))
    bare = {"val": False, "plots": False, "amp": False, "save": False, "close_mosaic": 0}
    model.train(
        data=_data_set(stills), epochs=int(epochs), imgsz=320, batch=32, project=out, device="cpu", **bare
    )


def _data_set(stills):
    from ultralytics.utils import USER_CONFIG_DIR

    (USER_CONFIG_DIR / "Arial.ttf").touch()  # Or reading a data set would download it.
    return str(Path(stills, "data.yaml"))


if __name__ == "__main__":
    {"predict": predict, "export": export, "train": train}[sys.argv[1]](*sys.argv[2:])
