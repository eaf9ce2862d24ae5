import os
from pathlib import Path

import pytest

from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline

# Test files run side by side, and torch's threads spin while they wait for a busy core.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["PIPESIGHT_ENGINE_CACHE"] = str(Path(__file__).parents[1] / "build" / "engines")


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
    video = tmp_path_factory.mktemp("survey") / "survey.mp4"
    settings = SurveySettings(duration=60, width=400, height=300, fps=10, labels=("rupture", "lateral"))
    return video, write_survey(video, 900_004, settings)


@pytest.fixture(scope="session")
def pipeline():
    bundle = Bundle.open()
    return Pipeline.local(bundle, open_backend(bundle))
