"""A real `quakeshade serve --web` on a real broker, and plain requests to its page."""

import http.client
import json
import os
import signal
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from feeds.report import Report
from tests.promise.parts.senders import Topic
from tests.support.command import NO_OPENGL, wait_until
from tests.support.forked import ForkedCommand, run_forked
from tests.support.mosquitto import Mosquitto, free_port

PASSWORD = "correct horse 电池 staple"
SITES = """name,longitude,latitude,type,alarm_at,action,contact,phone,deputy
Zipingpu Dam,103.574,31.035,dam,VII,Inspect the dam,Duty engineer,+86 28 5550 0101,Deputy engineer 5550 0199
Chengdu East,104.141,30.629,rail,IV,Stop the trains,Rail dispatcher,+86 28 5550 0102,
Xi'an North,108.93,34.38,rail,III,Slow the trains,Signal box,+86 29 5550 0103,
"""
CONTACTS = "Duty engineer", "Rail dispatcher", "Signal box", "Deputy engineer", "5550 01", "555001"


def wenchuan(ago_s=3.0, **fields):
    """Make the first serial of a warning, whose S wave takes nearly three minutes to Xi'an."""
    usual = {"event_id": "first", "longitude": 103.4, "latitude": 31.0, "depth_km": 13.0, "magnitude": 7.9}
    usual |= {"origin_time": round(time.time() - ago_s, 3), "place": "Wenchuan, Sichuan", "warning": True, "serial": 1}
    return Report(catalog="national", **usual | fields)


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


def ask(port, path="/", method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, body, {name.replace("_", "-"): one.encode() for name, one in headers.items()})
        reply = connection.getresponse()
        return Reply(reply.status, reply.headers, reply.read().decode())
    finally:
        connection.close()


class WebHub(ExitStack):
    """Enter it to start it. It has no OpenGL."""

    def __init__(self, folder, sites=SITES, password=None, more=""):
        super().__init__()
        self.folder, self.password, self.port = folder, password, free_port()
        self.url, self.config, self.log = f"http://127.0.0.1:{self.port}/", folder / "hub.toml", folder / "serve.log"
        (folder / "broker").mkdir()
        self.broker = Mosquitto(folder / "broker")
        self.send = Topic(self.broker).send
        (folder / "sites.csv").write_text(sites, "utf-8")
        (folder / "password").write_text(f"{password}\n", "utf-8")
        self.config.write_text(
            'store = {path = "store.sqlite"}\nsites = {file = "sites.csv"}\ndisplay = {timezone = "Asia/Shanghai"}\n'
            f'feed = [{{name = "national", source = "{self.broker.url("quakes")}"}}]\n'
            + 'web = {password_file = "password"}\n' * bool(password)
            + f"[alarms]\nsound = false\nfeed_grace_s = 1\n{more}",
            "utf-8",
        )

    def __enter__(self):
        with ExitStack() as undo:
            undo.callback(self.broker.stop)
            self.broker.start()
            undo.callback(self.kill)
            self.start()
            self.push(undo.pop_all())
        return self

    def start(self):
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        environment |= NO_OPENGL | {f"XDG_{kind}_HOME": str(self.folder) for kind in ("DATA", "STATE", "CACHE")}
        self.process = ForkedCommand(["serve", "--config", self.config, "--web", self.port], self.log, environment)

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError):
                return self.get("/api/v1/situation").headers["Quakeshade-Watch"] in ("live", "fault")

        wait_until(is_up, "the page")

    def kill(self):
        for worker in self.workers():
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        self.process.kill()
        self.process.wait()

    def workers(self):
        """List the ids of the processes that `serve` has started."""
        files = Path(f"/proc/{self.process.pid}/task").glob("*/children") if self.process.poll() is None else ()
        return [int(child) for file in files for child in file.read_text().split()]

    def get(self, path, **headers):
        """Ask with the password, if there is one."""
        return ask(self.port, path, **({"Authorization": f"Bearer {self.password}"} if self.password else {}) | headers)

    def situation(self, holds=lambda found: True):
        """Wait for the JSON to be counted and to meet a condition, and return it."""

        def found():
            reply = self.get("/api/v1/situation")
            document = reply.status == 200 and json.loads(reply.text)
            counted = document and all(one["counted"] for one in document["events"] + document["cancelled"])
            return counted and holds(document) and document

        return wait_until(found, "the situation")

    def run(self, *arguments):
        done = run_forked(*arguments, "--config", self.config)
        assert done.returncode == 0, done.stderr
        return done.stdout
