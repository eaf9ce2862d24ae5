"""How many threads a runtime may start."""

import os

import cv2


def core_limit() -> int:
    """The cores that a container's CPU limit leaves, or 0 for a runtime's own choice where it leaves all.

    The runtimes count the host's cores, and so many threads spend the limit at once and then stall.
    """
    cores = cv2.getNumberOfCPUs()  # It reads the cgroup's quota.
    return cores if cores < (os.cpu_count() or 0) else 0
