"""What the soak breaks: processes, their clocks and their cables."""

import contextlib
import os
import select
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any, Self

from paho.mqtt.properties import VariableByteIntegers

from benchmarks.growth import GL_OBJECTS, Figures, family, held_by
from tests.promise.parts.serving import Serve
from tests.support.command import wait_until
from tests.support.mosquitto import Mosquitto


def publish_one(broker: Mosquitto, topic: str, payload: bytes) -> tuple[float, float]:
    """Publish at QoS 1, and give the times at which the first byte was about to go and the broker had taken the last.

    paho would copy a large payload again and again, while this process's cables and webhooks waited.
    """
    topic_and_id = len(topic).to_bytes(2) + topic.encode() + b"\0\1"
    with socket.create_connection(("127.0.0.1", broker.port)) as line, line.makefile("rb") as answers:
        line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        line.sendall(b"\x10\x0c\0\4MQTT\4\2\0\0\0\0")
        assert answers.read(4) == b"\x20\2\0\0", "the broker did not accept the connection"
        began = time.perf_counter()
        line.sendall(b"\x32" + VariableByteIntegers.encode(len(topic_and_id) + len(payload)) + topic_and_id)
        line.sendall(payload)
        assert answers.read(4) == b"\x40\2\0\1", "the broker did not accept the message"
        return began, time.perf_counter()


class Cable(socketserver.ThreadingTCPServer):
    """A way to a loopback port. Once `cut` it hangs up; while `stalled` it says nothing, like a dead router."""

    daemon_threads = True

    def __init__(self, port: int) -> None:
        self.target, self.state = port, "whole"
        super().__init__(("127.0.0.1", 0), _Strand)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url(self, topic: str) -> str:
        return f"mqtt://127.0.0.1:{self.server_address[1]}/{topic}"


class _Strand(socketserver.BaseRequestHandler):
    server: Cable

    def handle(self) -> None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as far:
            ends, dead = {self.request: far, far: self.request}, False
            for end in ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.server.state != "cut":
                dead |= self.server.state == "stalled"
                for end in select.select(ends, [], [], 0.2)[0]:
                    if not (data := end.recv(1 << 18)):
                        return
                    if not dead:
                        ends[end].sendall(data)


class Member(Serve):
    """A hub or a console with a webhook of its own, whose clock can be stepped."""

    def __init__(self, name: str, cable: Cable, command: list[str], *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.name, self.cable, self._command = name, cable, command
        self.samples: list[Figures] = []
        self._clock = self.folder / "clock"
        self._environment["SOAK_CLOCK"] = str(self._clock)
        self.step_clock(0)

    def start(self) -> Self:
        """Its log comes through a pipe, which a full disk does not block."""
        command = [sys.executable, "-m", "benchmarks.soak_member", *self._command, "--config", self.config]
        self.process = subprocess.Popen(command, env=self._environment, stderr=subprocess.PIPE)
        threading.Thread(target=self._keep_log, args=[self.process.stderr], daemon=True).start()
        return self

    def _keep_log(self, pipe: IO[bytes]) -> None:
        with pipe, self.log.open("ab", buffering=0) as log:
            log.writelines(pipe)

    def wait_for_window(self) -> None:
        """Wait until its window has been drawing for long enough to have counted its GL objects."""
        wait_until(self._clock.with_suffix(".gl").exists, "the window")

    def draw_at_low_priority(self) -> None:
        """Let its software driver give way, since in a real room the others would not share their cores with it."""
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, int(thread.name), 5)

    def stop(self) -> int:
        self.process.terminate()
        return self.process.wait()

    def kill_child(self, module: str) -> None:
        """Kill the one process that it has started to run this module."""
        children = family(self.process.pid)[1:]
        [child] = (one for one in children if module.encode() in Path(f"/proc/{one}/cmdline").read_bytes())
        os.kill(child, signal.SIGKILL)

    def step_clock(self, seconds: float) -> None:
        self._clock.with_suffix(".new").symlink_to(str(seconds))
        self._clock.with_suffix(".new").replace(self._clock)

    def sample(self) -> None:
        """Note what the process and all its descendants hold."""
        figures = held_by(*family(self.process.pid))
        with contextlib.suppress(OSError, IndexError):
            figures[GL_OBJECTS] = int(self._clock.with_suffix(".gl").read_text().split()[-1])
        self.samples.append(figures)
