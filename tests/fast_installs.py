"""uv, for the environments whose installation by pip is not what is tested."""

import subprocess

from uv import find_uv_bin


def uv(*arguments):
    done = subprocess.run([find_uv_bin(), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
