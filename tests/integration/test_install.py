"""The product as users install it: outside the checkout, with no torch and no network."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in {"CI", "PYTHONPATH"}}
SOCKET_WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("NETWORK", event, arguments, file=sys.stderr, flush=True)
        os._exit(9)
sys.addaudithook(watch)
from pipesight_cli.app import main
main()
"""


def run(*command, cwd, check=True, **variables):
    environment = ENVIRONMENT | variables
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done


def test_installs_from_a_wheel_and_from_git(tmp_path, real_data):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python, pipesight = tmp_path / "venv/bin/python", tmp_path / "venv/bin/pipesight"
    # Without the pins, as users install it: a new release that breaks them must break this.
    pip = (python, "-m", "pip", "install", "--no-compile")
    video = real_data / "footage/clay-run.mp4"

    run(*pip, wheel, cwd=tmp_path)
    assert "analyze" in run(pipesight, "--help", cwd=tmp_path).stdout
    assert "pipesight[server]" in run(pipesight, "analyze", video, cwd=tmp_path, check=False).stderr

    findings = []
    for source in (wheel.as_uri(), f"git+file://localhost{ROOT}"):
        run(python, "-m", "pip", "uninstall", "--yes", "pipesight", cwd=tmp_path)
        run(*pip, f"pipesight[server] @ {source}", cwd=tmp_path)
        assert "No module named" in run(python, "-c", "import torch", cwd=tmp_path, check=False).stderr
        home = tmp_path / "home"
        home.mkdir()
        done = run(python, "-c", SOCKET_WATCH, "analyze", video, "--json", cwd=tmp_path, HOME=str(home))
        findings.append(json.loads(done.stdout)["findings"])
        assert not list(home.iterdir()), "usage reporting leaves an id in the home folder"
        shutil.rmtree(home)
    assert len(findings[0]) >= 3
    assert findings[0] == findings[1]

    refusal = run(pipesight, "train", "detector", tmp_path, cwd=tmp_path, check=False)
    assert "pipesight[train]" in refusal.stderr
