"""The `edge` extra as a Jetson Orin gets it: Python 3.10, and nothing of the server."""

import tomllib
from pathlib import Path

import pytest

from conda_programs import conda_bin
from edge_agent import Agent
from fast_installs import uv
from numbered_pictures import numbers_in, write_numbered

ROOT = Path(__file__).parents[2]
JETPACK_6_GLIBC = 35


@pytest.fixture(scope="module")
def python():
    return conda_bin("python-3.10", "python=3.10") / "python"


def test_it_resolves_to_wheels_for_aarch64(python):
    orin = ("--python", python, "--python-platform", f"aarch64-manylinux_2_{JETPACK_6_GLIBC}")
    wanted = (ROOT / "pyproject.toml", "--extra=edge", "--only-binary=:all:", "--format=pylock.toml")
    chosen = tomllib.loads(uv("pip", "compile", *orin, *wanted))["packages"]
    wheels = {one["name"]: one["wheels"] for one in chosen}
    for name in ("av", "grpcio", "numpy", "onnxruntime", "opencv-python-headless"):
        assert any("aarch64" in one["url"] for one in wheels[name])
    assert not wheels.keys() & {"openvino", "jinja2", "sqlalchemy", "dbos", "torch"}


def test_the_agent_runs_on_it(python, tmp_path):
    uv("venv", "--python", python, tmp_path / "orin")
    python = tmp_path / "orin/bin/python"
    uv("pip", "install", "--python", python, f"{ROOT}[edge]")
    for name, codec in (("copied.mp4", "libx264"), ("encoded.avi", "mjpeg")):
        video = write_numbered(tmp_path / name, 30, codec=codec, pixels="yuvj420p")
        with Agent(tmp_path / codec, video, python=python) as agent:
            assert agent.wait() == 0, agent.log
        assert "NO LIVE ALERTS" not in agent.log
        assert [number for _, number in numbers_in(agent.spooled[0] / "video.mkv")] == list(range(30))
