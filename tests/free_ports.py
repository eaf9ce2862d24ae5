"""Ports for servers that cannot pick their own, or that come back on the same one."""

import atexit
import random
import socket
from contextlib import ExitStack, suppress

# Below the kernel's own range, so that no other socket is given one while its server is down.
PORTS = range(15_000, 32_000)


def free_port():
    """No test process gets it again: this one holds the UDP port of that number until it ends."""
    while True:
        address = ("127.0.0.1", random.SystemRandom().choice(PORTS))
        with ExitStack() as held, socket.socket() as probe, suppress(OSError):
            held.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(address)
            probe.bind(address)
            atexit.register(held.pop_all().close)
            return address[1]
