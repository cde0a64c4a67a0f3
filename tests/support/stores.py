"""Reports, stores and catalogue files for the tests of the store and of ingest."""

import logging
import sys
from typing import NamedTuple

import pytest
from paho.mqtt.publish import multiple

from feeds.delivery import Delivery
from feeds.formats.native import encode
from feeds.report import Report
from monitor.cli import main
from monitor.store.log import Log
from monitor.store.selection import Selection
from monitor.store.view import View

T0 = 1_700_000_000.0
"""2023-11-14T22:13:20Z"""
KM = 1 / 111.19493
"""In degrees of latitude."""


def quake(name, seconds=0.0, north_km=0.0, **fields):
    """A report called catalog:id, this long after T0 and this far north of 30N 100E."""
    catalog, event_id = name.split(":", 1)
    origin = {"origin_time": T0 + seconds, "latitude": 30 + north_km * KM, "longitude": 100.0}
    return Report(catalog=catalog, event_id=event_id, **{**origin, "depth_km": 10.0, "magnitude": 5.0, **fields})


def cancellation(name, **fields):
    catalog, event_id = name.split(":", 1)
    return Report(catalog=catalog, event_id=event_id, cancelled=True, **fields)


def name_of(report):
    return f"{report.catalog}:{report.event_id}"


def receive(log, *reports, at=T0 + 60, backfill=False):
    log.receive([Delivery("feed", encode(report), (report,), backfill=backfill) for report in reports], at)


def events_in(log, *arguments, **keywords):
    return list(View(log, *arguments, **keywords).select(Selection()))


def groups_in(log):
    return sorted(sorted(map(name_of, event.solutions)) for event in events_in(log))


def saved(path, *reports):
    path.write_bytes(b"".join(encode(report) + b"\n" for report in reports))
    return path


def publish(broker, reports, topic="quakes"):
    """Returns once the broker has them all. Bytes are sent as they are."""
    messages = [(topic, one if isinstance(one, bytes) else encode(one), 1, False) for one in reports]
    multiple(messages, "127.0.0.1", broker.port)


class Display:
    """Reads an ingest process."""

    def __init__(self, process):
        self.process, self.updates = process, []

    def seen(self, kind):
        return [update for update in self.updates if isinstance(update, kind)]

    def until(self, condition):
        while not condition():
            assert self.process.wait(90), self.updates[-3:]
            self.updates += self.process.poll(1)

    def next(self, kind):
        count = len(self.updates)
        self.until(lambda: len(self.updates) > count and isinstance(self.updates[-1], kind))
        return self.updates[-1]


@pytest.fixture
def store_path(tmp_path):
    return tmp_path / "store.sqlite"


@pytest.fixture
def log(store_path):
    with Log(store_path, create=True) as log:
        yield log


class Finished(NamedTuple):
    returncode: int
    stdout: str
    stderr: str


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, which is quicker. Gives its status, output and errors."""

    def run(*arguments):
        # A command that draws closes its own GL context, and leaves none current.
        shared_context = getattr(sys.modules.get("pyglet.gl"), "current_context", None)
        status = main([str(argument) for argument in arguments])
        if shared_context:
            shared_context.set_current()
        return Finished(status, *capsys.readouterr())

    handlers = logging.root.handlers[:]
    yield run
    logging.root.handlers[:] = handlers
