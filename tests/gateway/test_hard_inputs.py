"""The hardest files, through whole processes that are short of memory. Each process has to go on."""

import json
import resource
import subprocess
import sys

import psutil
import pytest

from gateway_server import PATIENCE
from hard_inputs import STILLS, VIDEOS, Seen, still, write
from pipesight import ApiError, InspectionError

SPARE_MEMORY = 700 << 20
HARDEST = [
    "leap.mkv",
    "squeezed.mp4",
    "states-22-hours.avi",
    "states-a-year.avi",
    "states-2-to-the-28-frames.mp4",
    "sliver.mp4",
    "grows.mpg",
    "joined.mp4",
]


def cap_memory(pid):
    """From what the process has now, since threads' stacks count, and a larger machine has more of them."""
    most = psutil.Process(pid).memory_info().data + SPARE_MEMORY
    return resource.prlimit(pid, resource.RLIMIT_DATA, (most, resource.getrlimit(resource.RLIMIT_DATA)[1]))


@pytest.fixture
def capped_client(server, client, finished):
    """After one analysis, which has loaded the networks."""
    before = cap_memory(server.process.pid)
    yield client
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, before)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hard")
    return [write(VIDEOS, name, folder) for name in HARDEST]


def assert_right(name, error, duration, seen_fraction):
    expected = VIDEOS[name][1]
    if isinstance(expected, Seen):
        assert (duration, duration * seen_fraction) == pytest.approx(tuple(expected), abs=0.4), name
    else:
        assert expected in error, name


def test_analyze_gives_each_its_coverage_or_its_cause(videos, tmp_path):
    command = [sys.executable, "-m", "pipesight_cli", "analyze", "--json", "--out", tmp_path, *videos]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline()]  # The networks are loaded by now.
        cap_memory(process.pid)
        lines += process.stdout.readlines()
        errors = process.stderr.read()

    assert (process.wait(PATIENCE), "Traceback" in errors) == (1, False)
    for name, result in zip(HARDEST, map(json.loads, lines), strict=True):
        duration = float(result.get("video", {}).get("duration", "0s")[:-1])
        assert_right(name, result.get("error"), duration, result.get("coverage", {}).get("seen_fraction"))


def test_a_gateway_gives_the_same_and_goes_on(capped_client, videos):
    for video in videos:
        try:
            result = capped_client.analyze(video)
        except InspectionError as failure:
            result = failure.inspection
        duration = result.video.duration.ToTimedelta().total_seconds()
        assert_right(video.name, result.error, duration, result.coverage.seen_fraction)


def test_a_gateway_refuses_bombs_and_parts_of_pictures_and_goes_on(capped_client, tmp_path):
    for name, (_, cause) in STILLS.items():
        with pytest.raises(ApiError, match=cause) as refusal:
            capped_client.detect(write(STILLS, name, tmp_path))
        assert refusal.value.reason == "INPUT_UNUSABLE"
    (tmp_path / "whole.jpg").write_bytes(still("JPEG"))
    assert not capped_client.detect(tmp_path / "whole.jpg").not_seen
