"""The whole display with no window, on a clock that the test turns."""

import contextlib
from collections import deque

import numpy as np
import pytest

from monitor.alarms.machine import Machine
from monitor.alarms.records import AlarmCommand
from monitor.config import Config
from monitor.ingest.messages import CaughtUp
from monitor.language import set_language
from monitor.shaking.aftershocks import Aftershocks
from monitor.store.attachments import EvidenceCommand
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.events import Events
from monitor.store.logbook import WriteEntry, stamped
from monitor.store.tsunami_warnings import TsunamiWarnings
from monitor.terrain.camera import Camera
from tests.support.stores import T0

SITES = {
    "places": [
        {"name": "Plant", "longitude": 100.3, "latitude": 30.2},
        {"name": "Dam", "longitude": 100.0, "latitude": 31.5},
    ]
}


class Watchman:
    """The real association and alarms in place of an ingest process, and the clock. Times are seconds after T0."""

    def __init__(self, config):
        self.seconds, self.silent_s, self.commands = 0.0, 0.0, []
        self._written, self._tsunamis = [], TsunamiWarnings()
        self._machine, self._events = Machine(config, config.sites.read()), Events()
        self._updates, self._seq, self._aftershocks = deque([CaughtUp()]), 0, Aftershocks()

    def now(self):
        return T0 + self.seconds

    def add_report(self, report, at=None):
        self.seconds = self.seconds if at is None else at
        self._seq += 1
        self._updates += self._machine.run_to(self.now())
        entries = [Entry(self._seq, self.now(), "live", report, self._seq)]
        for change in self._tsunamis.add(entries):
            self.tell(change)
        self._apply(self._events.add(entries))

    def _apply(self, difference):
        for change in self._aftershocks.apply(Change(self.now(), key, event) for key, event in difference):
            self.tell(change)

    def tell(self, update):
        self._updates += [update, *self._machine.apply_update(update, self.now())]

    def poll(self, most):
        self._updates += self._machine.run_to(self.now())
        return [self._updates.popleft() for _ in range(min(most, len(self._updates)))]

    def send(self, command):
        self.commands.append(command)
        if isinstance(command, AlarmCommand):
            self._updates += self._machine.apply_command(command, self.now())
        elif isinstance(command, WriteEntry):
            self._written.append(stamped(command.entry, self._written, self.now()))
            self._updates.append(self._written[-1])
        elif isinstance(command, EvidenceCommand):
            self._apply(self._events.attach(self._events.steps_for(command, self.now())))


class Room:
    def __init__(self, context, size=(1280, 720), watchman=None, **tables):
        from monitor.ui.console import Console
        from monitor.ui.display import Display
        from monitor.ui.keyboard import Keyboard
        from monitor.ui.pointer import Pointer
        from monitor.ui.preferences import Preferences

        self.size, self.config = size, Config(**{"sites": SITES, "display": {"operator": "night"}, **tables})
        self.watchman = watchman or Watchman(self.config)
        self.console = Console(self.config, self.watchman, self.watchman, lambda: self.watchman.seconds)
        self.display = Display(context, self.console, Preferences(), in_window=False)
        self.map, self.state, self.listing = self.display.map, self.display.state, self.display.listing
        self.preferences, self.add_report = self.display.preferences, self.watchman.add_report
        self.keyboard, self.pointer = Keyboard(self.display), Pointer(self.console, self.state, self.map)
        self.look(100, 30.3, 500e3)

    @property
    def situation(self):
        return self.console.situation

    def look(self, *camera):
        self.map.navigation.jump(Camera(*camera))

    def frame(self, at=None):
        """The settled picture."""
        self.watchman.seconds = self.watchman.seconds if at is None else at
        while self.console.poll():
            pass
        return self.display.still(self.size)

    def show_only(self, *names):
        self.preferences.hidden = set(self.map.switches()) - set(names)

    def map_picture(self, at=None):
        """The map with no words on it, and its bare terrain."""
        self.frame(at)
        canvas = self.map.renderer.canvas
        return canvas.frame.whole.read_colour().astype(int), canvas.terrain.whole.read_colour().astype(int)

    def queue(self, *keys):
        """Presses these while the last frame is on the screen, and draws no other."""
        self.keyboard.seen = self.keyboard.seen.after_frame(self.console)
        for key in keys:
            self.keyboard.press(key)

    def step(self):
        """One frame, as the window draws it."""
        self.console.poll()
        self.keyboard.deal()
        self.display.draw(self.size)
        assert not self.display.failures

    def press(self, *keys, frames=4):
        self.queue(*keys)
        while frames:
            frames -= not self.keyboard.waiting
            self.step()

    def point_of(self, longitude, latitude):
        """Where that ground is on the screen."""
        pixels, seen = self.map.project(self.map.locate(np.array([longitude]), np.array([latitude])))
        assert seen.all()
        return tuple(self.map.to_points(pixels)[0].tolist())

    def click(self, longitude, latitude):
        self.pointer.press(self.point_of(longitude, latitude), turning=False)
        self.pointer.release()


@pytest.fixture
def new_room(gl):
    """Call it once, with a size and the configuration's tables."""
    with contextlib.ExitStack() as stack:

        def make(*arguments, **tables):
            room = Room(gl, *arguments, **tables)
            stack.callback(room.display.close)
            return room

        yield make
    set_language("en")


@pytest.fixture
def room(new_room):
    return new_room()
