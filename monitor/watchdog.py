import math
import os
import socket
import sys
from contextlib import suppress
from time import monotonic

EVERY_S = 2.0


class Watchdog:
    """A Watchdog tells systemd that the service has started and still runs. With no NOTIFY_SOCKET it does nothing."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._last = -math.inf

    def beat(self) -> None:
        if sys.platform == "linux" and self._address and monotonic() - self._last >= EVERY_S:
            self._last = monotonic()
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
                line.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)
