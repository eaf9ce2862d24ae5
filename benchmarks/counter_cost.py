"""What reading the counter adds to an analysis, each as a whole process with imports and model loading.

python benchmarks/counter_cost.py [--video FILE] [--rounds N]
"""

import argparse
import os
import statistics
from pathlib import Path

from analyze import measure, simulated_video

MOST_ADDED = 0.15
ANALYZE = """
import sys, pathlib
from pipesight_services.distance.request import DistanceRequest
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline
bundle, request = Bundle.open(), DistanceRequest(read_counter=sys.argv[2] == "with")
Pipeline.local(bundle, open_backend(bundle)).analyze(pathlib.Path(sys.argv[1]), distances=request)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", type=Path, help="by default a simulated survey: 720x480, 30 fps, H.264")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    video, modes = options.video or simulated_video(), ("without", "with")

    rounds = [[measure(["-c", ANALYZE, video, mode]) for mode in modes] for _ in range(options.rounds)]
    medians = [
        [statistics.median(run) for run in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
    ]
    print(f"{video.name}, {os.cpu_count()} cores, median of {options.rounds}")
    print(f"{'':18}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
    for mode, (wall, cpu, megabytes) in zip(modes, medians, strict=True):
        print(f"{mode + ' reading':18}{wall:8.2f}{cpu:8.2f}{megabytes:9.0f}")
    wall, cpu, _ = (read / unread - 1 for unread, read in zip(*medians, strict=True))
    print(f"Added: {wall:.0%} wall, {cpu:.0%} CPU")
    print(f"Target: at most {MOST_ADDED:.0%}: {'met' if max(wall, cpu) <= MOST_ADDED else 'MISSED'}")


if __name__ == "__main__":
    main()
