"""Real servers and tools from conda-forge, installed once under build/programs."""

import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

_HOME = Path(__file__).parents[1] / "build" / "programs"


def conda_bin(name, *packages):
    """The bin folder of an environment that holds `packages`, or the package `name` if none is given."""
    packages = packages or (name,)
    prefix = _HOME / name
    stamp, recipe = prefix / "installed", repr((str(prefix), packages))
    _HOME.mkdir(parents=True, exist_ok=True)
    with FileLock(_HOME / f"{name}.lock"):
        if not stamp.exists() or stamp.read_text() != recipe:
            assert shutil.which("micromamba"), f"these tests need micromamba, to fetch {' '.join(packages)}"
            shutil.rmtree(prefix, ignore_errors=True)
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
            with FileLock(_HOME / "micromamba.lock"):  # The environments share one cache of packages.
                subprocess.run(
                    [*create, "--override-channels", "--channel", "conda-forge", *packages], check=True
                )
            stamp.write_text(recipe)
    return prefix / "bin"
