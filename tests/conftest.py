import os
import pickle
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from filelock import FileLock

from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline

# Test files run side by side, and torch's threads spin while they wait for a busy core.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PIPESIGHT_ENGINE_CACHE"] = str(Path(__file__).parents[1] / "build" / "engines")
LONGEST_FILES = ("install", "images", "archive", "training", "kubernetes", "rendered_overlay")


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no worker is left with one at the end."""
    items.sort(
        key=lambda item: (
            item.path.stem.removeprefix("test_") not in LONGEST_FILES,
            item.path.parent.name != "integration",
        )
    )


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node, error):
    """Tells a worker that was killed, and by which signal, from one that left by itself."""
    if error:
        with suppress(subprocess.TimeoutExpired):
            print(f"\nIts exit status: {node.gateway._io.popen.wait(5)}")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("PIPESIGHT_TEST_DATA")
    if not folder:
        pytest.skip("PIPESIGHT_TEST_DATA does not name the folder of real stills and footage")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PIPESIGHT_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skips are not allowed here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """A short simulated survey that no network was trained on: the video, and its truth."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "survey"
    video, truth = folder / "survey.mp4", folder.with_suffix(".pickle")
    settings = SurveySettings(duration=60, width=400, height=300, fps=10, labels=("rupture", "lateral"))
    with FileLock(folder.with_suffix(".lock")):
        if not truth.exists():
            folder.mkdir(exist_ok=True)
            truth.write_bytes(pickle.dumps(write_survey(video, 900_004, settings)))
    return video, pickle.loads(truth.read_bytes())


@pytest.fixture(scope="session")
def pipeline():
    bundle = Bundle.open()
    return Pipeline.local(bundle, open_backend(bundle))
