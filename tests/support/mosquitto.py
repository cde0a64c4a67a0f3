"""A real Mosquitto on a free loopback port, whose sessions and queues outlive a restart."""

import getpass
import os
import shutil
import socket
import subprocess
from collections import deque
from contextlib import suppress

import pytest

from tests.support.command import wait_until

_reserved = deque()


def free_port():
    """A port that refuses connections until a server binds it.

    It stays bound here without listening, so that the system gives it to no other worker, even while a server restarts.
    """
    _reserved.append(holder := socket.socket())
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if len(_reserved) > 100:
        _reserved.popleft().close()
    return holder.getsockname()[1]


class Mosquitto:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.settings = {"allow_anonymous": "true", "max_queued_messages": 1_000_000}
        """Lines of the configuration file, read at each start."""
        self._process = None

    def url(self, topic, scheme="mqtt"):
        return f"{scheme}://127.0.0.1:{self.port}/{topic}"

    def start(self):
        settings = {
            "user": getpass.getuser(),
            "persistence": "true",
            "persistence_location": f"{self.folder}/",
            "listener": f"{self.port} 127.0.0.1",
            **self.settings,
        }
        config = self.folder / "mosquitto.conf"
        config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        self.run(config)

    def run(self, config):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
        assert program, "these tests need Mosquitto: install the mosquitto package"
        log = self.folder / "mosquitto.log"
        with log.open("w") as output:
            self._process = subprocess.Popen([program, "-c", config], cwd=self.folder, stdout=output, stderr=output)
        wait_until(lambda: " running" in log.read_text() or self._process.poll() is not None, "Mosquitto to start")
        assert self._process.poll() is None, log.read_text()

    def stop(self):
        """Stop it cleanly, so that it saves its sessions."""
        if self._process:
            while self._process.poll() is None:
                self._process.terminate()  # It can miss a signal that comes just as it starts.
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(1)
            self._process = None

    def restart(self, **settings):
        self.stop()
        self.settings.update(settings)
        self.start()

    @property
    def pid(self):
        return self._process.pid

    def send_signal(self, number):
        self._process.send_signal(number)


@pytest.fixture
def mosquitto(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    broker.start()
    yield broker
    broker.stop()
