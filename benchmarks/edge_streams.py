"""How many streams of 10 frames a second one `pipesight serve` holds. The senders share its cores.

python benchmarks/edge_streams.py [--seconds 20] [--most 32] [--size 720x480]
"""

import argparse
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

from gateway import serving
from pipesight.channel import bearer, open_channel
from pipesight.v1.frame_stream_pb2 import Frame, StreamConfig, StreamFramesRequest
from pipesight.v1.frame_stream_pb2_grpc import FrameStreamServiceStub
from pipesight_cli.options import parse_size
from pipesight_models.simulation import SurveySettings, write_survey

FPS = 10
LEAST_STREAMS, LEAST_SHARE, MOST_P95_MS = 4, 0.95, 200


def render(path, size):
    write_survey(path, 900_301, SurveySettings(10, *size, fps=3, labels=("rupture",)))
    with av.open(path) as clip:
        pictures = [frame.to_ndarray(format="bgr24") for frame in clip.decode(video=0)]
    return [
        cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes() for picture in pictures
    ]


def stream(address, jpegs, frames, seed):
    """Each answer's delay, from when its frame was due. Frames go by the clock, answered or not."""
    start = time.monotonic() + 0.5 + random.Random(seed).random() / FPS

    def requests():
        yield StreamFramesRequest(config=StreamConfig())
        for number in range(frames):
            time.sleep(max(start + number / FPS - time.monotonic(), 0))
            yield StreamFramesRequest(frame=Frame(sequence=number, jpeg=jpegs[(number + seed) % len(jpegs)]))

    with open_channel(address) as channel:
        token = bearer(os.environ["PIPESIGHT_TOKEN"].strip())
        responses = FrameStreamServiceStub(channel).StreamFrames(requests(), metadata=token)
        results = (one.result for one in responses if one.HasField("result") and not one.result.error)
        return [time.monotonic() - start - result.sequence / FPS for result in results]


def holds(server, address, jpegs, count, seconds):
    frames, before = round(seconds * FPS), sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(count) as pool:
        streams = list(pool.map(lambda seed: stream(address, jpegs, frames, seed), range(count)))
    delays = np.concatenate(streams)
    share, p95 = min(map(len, streams)) / frames, 1000 * np.percentile(delays, 95)
    cost = 1000 * (sum(server.cpu_times()[:2]) - before) / len(delays)
    print(f"  {count:2} streams: {share:.1%} answered at worst, p95 {p95:.0f} ms, {cost:.1f} core-ms a frame")
    return share >= LEAST_SHARE and p95 < MOST_P95_MS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--most", type=int, default=32)
    parser.add_argument("--size", type=parse_size, default=(720, 480))
    arguments, held = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as folder:
        jpegs = render(Path(folder, "clip.mp4"), arguments.size)
        with serving(Path(folder)) as (server, address):
            stream(address, jpegs, 5, seed=0)
            print(f"Simulated JPEG frames of {np.mean(list(map(len, jpegs))) / 1000:.0f} kB, {FPS} a second:")
            for count in (1, *range(2, arguments.most + 1, 2)):
                if not holds(server, address, jpegs, count, arguments.seconds):
                    break
                held = count
    terms = f"{LEAST_SHARE:.0%} answered and p95 under {MOST_P95_MS} ms"
    print(f"streams held with {terms}: {held} (target: {LEAST_STREAMS}){'  MISSED' * (held < LEAST_STREAMS)}")
    sys.exit(held < LEAST_STREAMS)


if __name__ == "__main__":
    main()
