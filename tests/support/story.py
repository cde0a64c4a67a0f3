"""Keeps the tests away from real loudspeakers, and tells stories to the state machine."""

import pytest

from monitor.alarms.records import AlarmChange
from monitor.config import Config
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.events import Events
from tests.support.stores import T0

SITES = {"places": [{"name": "Plant", "longitude": 100, "latitude": 30}]}
"""Where `quake` puts its epicentre."""


@pytest.fixture(autouse=True)
def no_sound_device(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp()
    (folder / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(folder / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder / 'no-server'}")


def steps(changes):
    """Each change in a word, with a ! if it sounds."""
    return [one.what + "!" * (isinstance(one, AlarmChange) and one.sounds) for one in changes]


class Story:
    """Reports go through the store's own association to a machine. Times are seconds after T0."""

    def __init__(self, **tables):
        from monitor.alarms.machine import Machine

        self.config = Config(**{"sites": SITES, **tables})
        self.machine = Machine(self.config, self.config.sites.read())
        self.events, self.told, self.now, self._seq = Events(), [], T0, 0

    @property
    def alarms(self):
        return list(self.machine.ledger.alarms.values())

    def hear(self, report, at=None, backfill=False):
        """By default it comes five seconds after its origin, or a second after whatever came last."""
        self.wait(max(self.now + 1, (report.origin_time or 0) + 5) - T0 if at is None else at)
        self._seq += 1
        return self.apply(self.events.add([Entry(self._seq, self.now, "live", report, self._seq)]), backfill)

    def apply(self, difference, backfill=False):
        changes = [Change(self.now, key, event, backfill) for key, event in difference]
        return self.note([one for change in changes for one in self.machine.hear(change, self.now)])

    def obey(self, command):
        return self.note(self.machine.obey(command, self.now))

    def wait(self, until):
        self.now = T0 + until
        return self.note(self.machine.run_to(self.now))

    def note(self, changes):
        self.told += changes
        return steps(changes)
