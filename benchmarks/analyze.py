"""`pipesight analyze` beside Ultralytics' YOLOv8n and beside decoding alone, each as a whole process.

python benchmarks/analyze.py [--video FILE] [--rounds N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
CACHE = HERE.parent / "build" / "benchmarks"
LEAST_SPEED_UP, MOST_MEGABYTES = 3, 1000

SIMULATE = """
import sys, pathlib
from pipesight_models.simulation import SurveySettings, write_survey
write_survey(pathlib.Path(sys.argv[1]), 900_100, SurveySettings(duration=218, bit_rate=2_500_000))
"""
DECODE = """
import sys, av
with av.open(sys.argv[1]) as container:
    container.streams.video[0].thread_type = "AUTO"
    for frame in container.decode(video=0):
        pass
"""
# Untrained weights cost what trained ones do, less the suppression of boxes, which favours the peer.
PEER = """
import sys, cv2
from ultralytics import YOLO
stride = max(round(cv2.VideoCapture(sys.argv[1]).get(cv2.CAP_PROP_FPS) / 3), 1)
model = YOLO("yolov8n.yaml")
for result in model.predict(sys.argv[1], stream=True, vid_stride=stride, device="cpu", verbose=False):
    pass
"""
# Ultralytics leaves one core free, and sets that as it starts to predict.
PEER_ON_EVERY_CORE = PEER + "    import os, torch; torch.set_num_threads(os.cpu_count())"


def measure(arguments):
    """Wall seconds, CPU seconds and peak megabytes of one Python process."""
    environment = os.environ | {"YOLO_OFFLINE": "1", "YOLO_AUTOINSTALL": "0"}
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    megabytes = usage.ru_maxrss / 1e6 * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes


def simulated_video():
    video = CACHE / "survey.mp4"
    if not video.with_suffix(".truth.json").exists():
        print("Rendering the simulated survey, once.", file=sys.stderr)
        measure(["-c", SIMULATE, video])
    return video


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, help="by default a simulated survey: 720x480, 30 fps, H.264")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    video = options.video or simulated_video()

    with tempfile.TemporaryDirectory() as out:
        analyze = ["-m", "pipesight_cli", "analyze", video, "--again", "--out", out]
        contenders = {
            "YOLOv8n predict, PyTorch, 640 px": ["-c", PEER, video],
            "pipesight analyze": analyze,
            "  --precision float32": [*analyze, "--precision", "float32"],
            "  --backend onnxruntime": [*analyze, "--backend", "onnxruntime"],
            "YOLOv8n, made to use every core": ["-c", PEER_ON_EVERY_CORE, video],
            "decoding alone": ["-c", DECODE, video],
        }
        # Interleaved, so that a noisy minute costs every contender alike.
        rounds = [[measure(arguments) for arguments in contenders.values()] for _ in range(options.rounds)]

    medians = [
        [statistics.median(run) for run in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
    ]
    print(f"{video.name}, {os.cpu_count()} cores, median of {options.rounds}")
    print(f"{'':34}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'vs peer':>9}")
    for name, (wall, cpu, megabytes) in zip(contenders, medians, strict=True):
        print(f"{name:34}{wall:8.1f}{cpu:8.1f}{megabytes:9.0f}{medians[0][0] / wall:8.1f}x")
    met = medians[0][0] / medians[1][0] >= LEAST_SPEED_UP and medians[1][2] < MOST_MEGABYTES
    print(f"Target: {LEAST_SPEED_UP}x the peer, under {MOST_MEGABYTES} MB: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main()
