"""One `pipesight serve` under many clients, and under one very large upload.

python benchmarks/gateway.py [--clients 20] [--videos 200] [--upload-megabytes 2000]
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

import psutil

from pipesight import ApiError, Client
from pipesight.v1.inspection_pb2 import INSPECTION_STATE_SUCCEEDED

PIPESIGHT = [sys.executable, "-m", "pipesight_cli"]
MOST_GET_MS, MOST_UPLOAD_MEGABYTES = 100, 100
SPARE_MEGABYTES = 50  # What counts as back at the start: the allocator and SQLite's caches keep some.
SETTLE_SECONDS = 3

CLIP = """
import sys, av, itertools, pathlib
from pipesight_models.simulation import SurveySettings, write_survey
whole = pathlib.Path(sys.argv[1]).with_name("whole.mp4")
write_survey(whole, 900_200, SurveySettings(duration=10, width=320, height=240, fps=3, labels=("rupture",)))
with av.open(whole) as source, av.open(sys.argv[1], "w") as clip:
    stream = clip.add_stream("libx264", 3, width=320, height=240)
    for frame in itertools.islice(source.decode(video=0), 15):
        clip.mux(stream.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"))))
    clip.mux(stream.encode())
"""


@contextmanager
def serving(folder):
    data, log = ["--data-dir", folder / "data"], folder / "serve.log"
    token = subprocess.check_output([*PIPESIGHT, "token", "create", *data], text=True)
    os.environ.update(PIPESIGHT_TOKEN=token, XDG_STATE_HOME=str(folder))
    with log.open("w") as stderr:
        server = psutil.Popen([*PIPESIGHT, "serve", *data, "--port", "0", "--http-port", "0"], stderr=stderr)
    try:
        while not (ready := re.search(r"gRPC on (\S+)", log.read_text())):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield server, ready[1]
    finally:
        server.terminate()
        server.wait()


def megabytes(process):
    return process.memory_info().rss / 1e6


def at_rest(server):
    time.sleep(SETTLE_SECONDS)
    return server.num_fds(), megabytes(server)


def analyze_all(address, video, clients, count):
    """Each client uploads its whole share, and then waits for it. Returns the names that succeeded."""

    def work(share):
        with Client(address) as client:
            names, succeeded = [client.submit(video).name for _ in share], []
            for name in names:
                try:
                    succeeded.append(client.wait(name).name)
                except ApiError as error:
                    print(f"{name}: {error}", file=sys.stderr)
            return succeeded

    with ThreadPoolExecutor(clients) as pool:
        shares = pool.map(work, (range(first, count, clients) for first in range(clients)))
        return [name for share in shares for name in share]


def many_clients(server, address, video, clients, count):
    # The clients have a process of their own, so that their threads do not delay the one that times Get.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        # One video each first, so that the start includes the networks' buffers and the threads.
        warm = pool.submit(analyze_all, address, video, clients, clients).result()
        descriptors, memory = at_rest(server)
        started, times = time.perf_counter(), []
        load = pool.submit(analyze_all, address, video, clients, count)
        with Client(address) as client:
            while not load.done():
                before = time.perf_counter()
                client.get(random.choice(warm))
                times.append(1000 * (time.perf_counter() - before))
                time.sleep(0.02)
            seconds = time.perf_counter() - started
            listed = [one.name for one in client.list(state=INSPECTION_STATE_SUCCEEDED)]
    done, after = load.result(), at_rest(server)
    p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
    yield (
        len(set(done)) == count and sorted(listed) == sorted(warm + done),
        f"{len(set(done))} of {count} videos from {clients} clients succeeded, in {seconds:.0f} s",
    )
    yield (
        p99 < MOST_GET_MS,
        f"Get: median {statistics.median(times):.1f} ms, p99 {p99:.1f} ms, {len(times)} calls",
    )
    yield after[0] <= descriptors, f"descriptors: {descriptors} before, {after[0]} after"
    yield after[1] <= memory + SPARE_MEGABYTES, f"memory: {memory:.0f} MB before, {after[1]:.0f} MB after"


def large_upload(server, address, file, size):
    with file.open("wb") as sparse:
        sparse.truncate(size)
    sides = {"server": server, "client": psutil.Process()}
    with Client(address) as client:
        before = {side: megabytes(process) for side, process in sides.items()}
        peak, ended = dict(before), threading.Event()

        def sample():
            while not ended.wait(0.01):
                peak.update({side: max(peak[side], megabytes(process)) for side, process in sides.items()})

        threading.Thread(target=sample, daemon=True).start()
        started = time.perf_counter()
        received = client.submit(file).upload.received_bytes
        seconds = time.perf_counter() - started
        ended.set()
    for side in sides:
        added = peak[side] - before[side]
        yield (
            received == size and added < MOST_UPLOAD_MEGABYTES,
            f"an upload of {size / 1e6:.0f} MB, in {seconds:.0f} s, added {added:.0f} MB to the {side}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--videos", type=int, default=200)
    parser.add_argument("--upload-megabytes", type=int, default=2000)
    options = parser.parse_args()
    verdicts = []

    def report(outcomes):
        for met, text in outcomes:
            verdicts.append(met)
            print(f"{'met   ' if met else 'MISSED'}  {text}", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-c", CLIP, folder / "clip.mp4"], check=True)
        with serving(folder) as (server, address):
            report(many_clients(server, address, folder / "clip.mp4", options.clients, options.videos))
            report(large_upload(server, address, folder / "large.mp4", options.upload_megabytes * 10**6))
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
