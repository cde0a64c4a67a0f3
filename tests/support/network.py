"""Hubs and consoles round one broker. A console here is its ingest process, which is all of it that is not drawing."""

import contextlib
import json
import time

import pytest

from feeds.delivery import Health
from monitor.alarms.records import AlarmChange, ShelfChange
from monitor.config import Config
from monitor.ingest.messages import Watch
from monitor.store.log import Log
from tests.support.alarms import SITES
from tests.support.command import wait_until
from tests.support.forked import ForkedCommand, ForkedIngest
from tests.support.stores import Display, events_in

HUB = """
store.path = "{name}.sqlite"
sites.places = [{{ name = "Plant", longitude = 100, latitude = 30 }}]
feed = [{{ name = "agency", source = "{feed}" }}]
alarms = {{ sound = false, feed_grace_s = {grace_s} }}
hub = {{ name = "{name}", window_hours = {hours} }}
"""


def known(path):
    """A store's events, without what differs from one log to another."""
    with Log(path) as log:
        return {(event.preferred, frozenset(event.solutions)) for event in events_in(log)}


class HubProcess(ForkedCommand):
    def __init__(self, folder, name, *arguments, **keywords):
        self.store, self.log = folder / f"{name}.sqlite", folder / f"{name}.log"
        self.log.write_text("")
        super().__init__(["serve", *arguments], self.log, **keywords)

    def stop(self):
        self.kill()
        self.wait()

    def lines(self):
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def says(self, words):
        wait_until(lambda: words in self.log.read_text() or self.poll() is not None, words)
        assert self.poll() is None, self.log.read_text()


class Console(Display):
    def health(self, feed):
        return next((one for one in reversed(self.seen(Health)) if one.feed == feed), Health(feed, "", 0))

    @property
    def alarms(self):
        last = {one.alarm.id: one.alarm for one in self.seen(AlarmChange)}
        return {name: alarm for name, alarm in last.items() if alarm.state != "cleared"}

    @property
    def shelves(self):
        return [
            one for one in {one.shelf.id: one.shelf for one in self.seen(ShelfChange)}.values() if one.state == "active"
        ]

    @property
    def sounded(self):
        return [one.alarm.id for one in self.seen(AlarmChange) if one.sounds]

    def until(self, condition):
        """Heartbeats never stop, so the patience is for the whole wait."""
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, [one for one in self.updates if not isinstance(one, Health)][-5:]
            self.process.wait(0.1)
            self.updates += self.process.poll(1000)

    def sees_hubs(self, *hubs):
        self.until(lambda: all(self.health(f"hub {name}/agency").state == "up" for name in hubs))
        return self

    def stop(self):
        self.process.__exit__()


class Network:
    def __init__(self, folder, broker, stack):
        self._folder, self._broker, self._stack = folder, broker, stack

    def hub(self, name, *more, feed=None, grace_s=600, hours=24, **keywords):
        config = self._folder / f"{name}.toml"
        config.write_text(HUB.format(name=name, feed=feed or self._broker.url("quakes"), grace_s=grace_s, hours=hours))
        hub = HubProcess(
            self._folder, name, "--config", config, "--publish", self._broker.url("out"), *more, **keywords
        )
        self._stack.callback(hub.stop)
        hub.says("publishing as")
        hub.says("agency: connected")
        return hub

    def console(self, name, grace_s=600, feed=None):
        path, feed = self._folder / f"{name}.sqlite", feed or {"source": self._broker.url("out")}
        alarms = {"sound": False, "feed_grace_s": grace_s}
        config = Config(store={"path": path}, sites=SITES, feed=[{**feed, "name": "broker"}], alarms=alarms)
        console = Console(self._stack.enter_context(ForkedIngest(Watch(config, 86400))))
        console.store = path
        console.until(lambda: console.health("broker").state == "up")
        return console


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def network(tmp_path, mosquitto, stack):
    return Network(tmp_path, mosquitto, stack)
