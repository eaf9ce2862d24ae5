import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("PIPESIGHT_TEST_DATA")
    if not folder:
        pytest.skip("PIPESIGHT_TEST_DATA does not name the folder of real stills and footage")
    return Path(folder)
