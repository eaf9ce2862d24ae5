"""The `edge` extra as a Jetson Orin gets it: Python 3.10, and nothing of the server."""

import json
import subprocess
from pathlib import Path

import pytest

from conda_programs import conda_bin
from edge_agent import Agent
from numbered_pictures import numbers_in, write_numbered

ROOT = Path(__file__).parents[2]
JETPACK_6_GLIBC = 35


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orin")
    run(conda_bin("python-3.10", "python=3.10") / "python", "-m", "venv", folder)
    return folder / "bin/python"


@pytest.fixture(scope="module")
def wheel(python):
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", python.parent, ROOT)
    return next(python.parent.glob("*.whl"))


def test_it_resolves_to_wheels_for_aarch64(python, wheel, tmp_path):
    # pip judges markers by its own Python, whatever it is told, so that has to be 3.10.
    platforms = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, JETPACK_6_GLIBC + 1))]
    run(
        *(python, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--only-binary=:all:"),
        *(f"--platform={platform}_aarch64" for platform in platforms),
        *("--target", tmp_path, "--report", tmp_path / "report.json", f"{wheel}[edge]"),
    )
    chosen = json.loads((tmp_path / "report.json").read_text())["install"]
    files = {one["metadata"]["name"].lower(): one["download_info"]["url"] for one in chosen}
    assert all(
        "aarch64" in files[name]
        for name in ("av", "grpcio", "numpy", "onnxruntime", "opencv-python-headless")
    )
    assert not files.keys() & {"openvino", "jinja2", "sqlalchemy", "dbos", "torch"}


def test_the_agent_runs_on_it(python, wheel, tmp_path):
    run(python, "-m", "pip", "install", "--no-compile", f"{wheel}[edge]")
    for name, codec in (("copied.mp4", "libx264"), ("encoded.avi", "mjpeg")):
        video = write_numbered(tmp_path / name, 30, codec=codec, pixels="yuvj420p")
        with Agent(tmp_path / codec, video, python=python) as agent:
            assert agent.wait() == 0, agent.log
        assert "NO LIVE ALERTS" not in agent.log
        assert [number for _, number in numbers_in(agent.spooled[0] / "video.mkv")] == list(range(30))
