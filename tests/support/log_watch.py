"""A watch without its feeds and alarms."""

from monitor.store.live import LiveEvents
from monitor.store.tail import Tail
from tests.support.stores import T0, name_of


class Watch:
    """Follows a log as a live watch does, and keeps the events that it is given."""

    def __init__(self, log):
        self.tail, self.events, self.shown = Tail(log), LiveEvents(), {}

    def show(self, keys):
        for key, event in self.events.changed(keys):
            if event:
                self.shown[key] = event
            else:
                del self.shown[key]

    def read(self, *batches):
        for batch in batches:
            keys = self.events.add_logged(batch.entries, batch.known_up_to)
            self.show(keys + (self.events.set_orders(batch.orders) if batch.orders else []))

    def read_past(self):
        while batch := self.tail.read_past(T0):
            self.read(batch)

    def advance(self, start=T0):
        while batch := self.tail.advance(start):
            self.read(batch)

    def add_report(self, report, at):
        if not self.events.earlier_copy(entry := self.events.entry(report, at, "live")):
            self.show(self.events.add([entry]))

    @property
    def names(self):
        return sorted(" ".join(map(name_of, event.solutions)) for event in self.shown.values())
