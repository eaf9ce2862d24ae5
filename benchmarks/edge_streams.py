"""How many streams of 10 frames a second one `pipesight serve` holds. The senders share its cores."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import av
import cv2
import numpy as np
import psutil

import inputs
from gateway_server import Server
from measuring import Row
from pipesight.channel import bearer, open_channel
from pipesight.v1.frame_stream_pb2 import Frame, StreamConfig, StreamFramesRequest
from pipesight.v1.frame_stream_pb2_grpc import FrameStreamServiceStub

FPS = 10
LEAST_STREAMS, LEAST_SHARE, MOST_P95_MS = 8, 0.95, 200


def streams(options, out):
    with Server(out) as server:
        send, used = (
            partial(_stream, server.address, server.token(), _jpegs()),
            psutil.Process(server.process.pid),
        )
        send(5, 0)
        alone, frames = 1000 * np.median(send(2 * FPS, 0)), round(options.seconds * FPS)
        for count in options.streams:
            before = sum(used.cpu_times()[:2])
            with ThreadPoolExecutor(count) as pool:
                answers = list(pool.map(partial(send, frames), range(count)))
            delays = np.concatenate(answers)
            share, p95 = min(map(len, answers)) / frames, 1000 * np.percentile(delays, 95)
            cost = 1000 * (sum(used.cpu_times()[:2]) - before) / len(delays)
            rule = (
                f"{LEAST_SHARE:.0%} answered, under {MOST_P95_MS} ms",
                share >= LEAST_SHARE and p95 < MOST_P95_MS,
            )
            yield Row(
                f"{count} streams of {FPS} frames a second, to one gateway",
                f"{share:.1%} answered at worst; {p95:.0f} ms at the 95th percentile;"
                f" {cost:.1f} CPU ms a frame",
                f"One stream: median {alone:.0f} ms",
                *(rule if count <= LEAST_STREAMS else ()),
            )


def _jpegs():
    with av.open(inputs.clip()) as clip:
        frames = itertools.islice(clip.decode(video=0), 0, None, inputs.FPS // FPS)
        pictures = [frame.to_ndarray(format="bgr24") for frame in frames]
    return [cv2.imencode(".jpg", one, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes() for one in pictures]


def _stream(address, token, jpegs, frames, seed):
    """Each answer's delay, from when its frame was due. Frames go by the clock, answered or not."""
    start = time.monotonic() + 0.5 + random.Random(seed).random() / FPS

    def requests():
        yield StreamFramesRequest(config=StreamConfig())
        for number in range(frames):
            time.sleep(max(start + number / FPS - time.monotonic(), 0))
            yield StreamFramesRequest(frame=Frame(sequence=number, jpeg=jpegs[(number + seed) % len(jpegs)]))

    with open_channel(address) as channel:
        responses = FrameStreamServiceStub(channel).StreamFrames(requests(), metadata=bearer(token))
        results = (one.result for one in responses if one.HasField("result") and not one.result.error)
        return [time.monotonic() - start - result.sequence / FPS for result in results]
