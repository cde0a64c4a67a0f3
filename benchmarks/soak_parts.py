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
from pathlib import Path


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


class Member:
    """A hub or a console, with all its files under its name."""

    def __init__(self, folder: Path, name: str, cable: Cable, config: str, *arguments: str, **environment: str) -> None:
        self.name, self.cable, self._base = name, cable, folder / name
        self.store, self.log = self._base.with_suffix(".sqlite"), self._base.with_suffix(".log")
        self._base.with_suffix(".toml").write_text(config)
        self._arguments = [*arguments, "--config", self._base.with_suffix(".toml"), "--store", self.store]
        self._environment = os.environ | environment | {"SOAK_CLOCK": str(self._base), "XDG_STATE_HOME": str(folder)}
        self.samples: list[tuple[float, dict[str, float]]] = []
        self.step_clock(0)
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-m", "benchmarks.soak_member", *self._arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=self._environment, stderr=log)

    def stop(self, number: int = signal.SIGKILL) -> int:
        self.process.send_signal(number)
        return self.process.wait()

    def step_clock(self, seconds: float) -> None:
        self._base.with_suffix(".new").symlink_to(str(seconds))
        self._base.with_suffix(".new").replace(self._base)

    def sample(self, moment: float) -> None:
        """Of the process and its children together."""
        with contextlib.suppress(OSError, KeyError):
            own = Path(f"/proc/{self.process.pid}")
            children = (own / f"task/{self.process.pid}/children").read_text().split()
            figures = dict.fromkeys(("memory, MB", "open files", "threads"), 0.0)
            for process in own, *(Path("/proc", child) for child in children):
                status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
                figures["memory, MB"] += int(status["VmRSS"].split()[0]) / 1024
                figures["open files"] += len(list((process / "fd").iterdir()))
                figures["threads"] += int(status["Threads"])
            if (counts := self._base.with_suffix(".gl")).exists():
                figures["GL objects"] = int(counts.read_text().split()[-1])
            self.samples.append((moment, figures))
