"""One `pipesight serve` under many clients, and under one very large upload."""

import os
import random
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

import inputs
from gateway_server import Server
from measuring import Row, apart
from pipesight import ApiError, Client
from pipesight.v1.inspection_pb2 import INSPECTION_STATE_SUCCEEDED

CLIENTS = 20
MOST_GET_MS, MOST_UPLOAD_MEGABYTES = 100, 100
SPARE_MEGABYTES = 50  # What counts as back at the start: the allocator and SQLite's caches keep some.
SETTLE_SECONDS = 3


def load(options, out):
    videos = sorted(inputs.clips(options.clips).iterdir())
    with Server(out) as server:
        os.environ["PIPESIGHT_TOKEN"], process = server.token(), psutil.Process(server.process.pid)
        yield from many_clients(process, server.address, videos)
        yield from large_upload(process, server.address, out / "large.mp4", options.upload_megabytes * 10**6)


def megabytes(process):
    return process.memory_info().rss / 1e6


def at_rest(server):
    time.sleep(SETTLE_SECONDS)
    return server.num_fds(), megabytes(server)


def analyze_all(address, videos):
    """Each client uploads its whole share, and then waits for it. Returns the names that succeeded."""

    def work(share):
        with Client(address) as client:
            names, succeeded = [client.submit(video).name for video in share], []
            for name in names:
                try:
                    succeeded.append(client.wait(name).name)
                except ApiError as error:
                    print(f"{name}: {error}", file=sys.stderr)
            return succeeded

    with ThreadPoolExecutor(CLIENTS) as pool:
        shares = pool.map(work, (videos[first::CLIENTS] for first in range(CLIENTS)))
        return [name for share in shares for name in share]


def many_clients(server, address, videos):
    # The clients have a process of their own, so that their threads do not delay the one that times Get.
    with ThreadPoolExecutor(1) as pool:
        # One video each first, so that the start includes the networks' buffers and the threads.
        warm = apart(analyze_all, address, videos[:CLIENTS])
        descriptors, memory = at_rest(server)
        started, times = time.perf_counter(), []
        work = pool.submit(apart, analyze_all, address, videos)
        with Client(address) as client:
            while not work.done():
                before = time.perf_counter()
                client.get(random.choice(warm))
                times.append(1000 * (time.perf_counter() - before))
                time.sleep(0.02)
            seconds = time.perf_counter() - started
            listed = [one.name for one in client.list(state=INSPECTION_STATE_SUCCEEDED)]
    done, after = work.result(), at_rest(server)
    p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
    yield Row(
        f"{len(videos)} clips from {CLIENTS} clients",
        f"{len(set(done))} succeeded, in {seconds:.0f} s",
        target="None lost",
        met=len(set(done)) == len(videos) and sorted(listed) == sorted(warm + done),
    )
    gets = f"{p99:.0f} ms at the 99th percentile", f"Median: {statistics.median(times):.1f} ms"
    yield Row("Get, meanwhile", *gets, f"Under {MOST_GET_MS} ms", p99 < MOST_GET_MS)
    yield Row(
        "Open descriptors, after", after[0], f"Before: {descriptors}", "No more", after[0] <= descriptors
    )
    figures = f"{after[1]:.0f} MB", f"Before: {memory:.0f} MB", f"Within {SPARE_MEGABYTES} MB"
    yield Row("Memory, after", *figures, after[1] <= memory + SPARE_MEGABYTES)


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
        yield Row(
            f"An upload of {size / 1e6:.0f} MB, in {seconds:.0f} s: the {side}'s memory",
            f"{peak[side]:.0f} MB",
            f"Before: {before[side]:.0f} MB",
            f"Within {MOST_UPLOAD_MEGABYTES} MB",
            received == size and added < MOST_UPLOAD_MEGABYTES,
        )
