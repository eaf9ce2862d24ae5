"""The `pipesight` command, with faults on cue. A video's last bytes name the fault that it meets."""

import errno
import os
import signal
import sys
import time
from pathlib import Path

CUES = "GATEWAY_TEST_CUES"
"""The variable that names a folder. A fault lasts until a file of its name is there."""


def with_fault(video, fault, copy):
    """A copy with an extra MP4 box, which players skip."""
    copy.write_bytes(video.read_bytes() + (16).to_bytes(4, "big") + b"free" + fault.encode().ljust(8))
    return copy


def main():
    from pipesight_cli.app import main as run_command
    from pipesight_services.errors import UnavailableError
    from pipesight_services.gateway.jobs import setbacks
    from pipesight_services.inspection.pipeline import Pipeline
    from pipesight_services.localizer.localizer import LocalLocalizer

    analyze, locate = Pipeline.analyze, LocalLocalizer.locate

    def faulty(pipeline, video, progress, *rest):
        fault = video.read_bytes()[-8:].decode(errors="replace").strip()

        def lasts(name):
            return fault == name and not Path(os.environ[CUES], name).exists()

        while lasts("stall"):
            progress(1, 4)
            time.sleep(0.02)
        if fault == "stall":
            time.sleep(0.5)  # So that the first real step is due to be noted.
        if lasts("crash"):
            os.kill(os.getpid(), signal.SIGKILL)
        if lasts("outage"):
            raise UnavailableError("the detector service is down")
        if lasts("full"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        analysis = analyze(pipeline, video, progress, *rest)
        if lasts("freeze"):
            Path(os.environ[CUES], "frozen").touch()
            os.kill(os.getpid(), signal.SIGSTOP)
        return analysis

    def fatal(*arguments):
        """For a localizer service, which never sees a video's last bytes."""
        if Path(os.environ[CUES], "poisoned").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        return locate(*arguments)

    Pipeline.analyze, LocalLocalizer.locate = faulty, fatal
    setbacks._FIRST_WAIT, setbacks._LONGEST_WAIT = 0.1, 0.5  # Tests end their outages at once.
    if "localizer" not in sys.argv:
        from pipesight_services.gateway.jobs import workflows

        workflows.RETRY_SECONDS = (1,) * 1000  # Or a slow restart would put the next webhook minutes off.
    run_command()


if __name__ == "__main__":
    main()
