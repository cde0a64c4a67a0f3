"""Keeps sequences and activity zones in step with the events and the clock, and says which of them changed.

A new event recomputes only its own sequence and the one to four tiles of activity round it, and the result equals a
computation from scratch. Sequences are outlined from counts in cells, so their cost follows their area and not their
number of events. To revise or withdraw a member that brought others in costs more, as it regroups its whole sequence.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from monitor.belts.activity import Activity, Band, Tile, joined
from monitor.belts.event_table import EventTable
from monitor.belts.sequences import Grouping, Sequence, Sequences
from monitor.belts.strips import Strip, find_strips
from monitor.config.belts import BeltsSection
from monitor.seismology.catalog import Catalog

_Key = TypeVar("_Key")
_Belt = TypeVar("_Belt")
_SPARE_ROWS = 10_000


@dataclass(frozen=True, slots=True)
class Changes:
    """Changes hold the belts that differ, with None for one that is gone. Any thread may keep them."""

    sequences: dict[int, Sequence | None]
    """Sequences go by their mainshock's key."""
    activity: dict[Tile, tuple[Band, ...] | None]


@dataclass(slots=True)
class TrackerCounters:
    """TrackerCounters count the work done since the tracker was made."""

    seeks: int = 0
    sequences: int = 0
    tiles: int = 0


class Tracker:
    """A Tracker keeps belts that depend only on the events and the time, never on their order. Use it on one thread."""

    def __init__(self, settings: BeltsSection) -> None:
        self._settings = settings
        self.counters = TrackerCounters()
        self.sequences: dict[int, Sequence] = {}
        self.activity: dict[Tile, tuple[Band, ...]] = {}
        self._forget()

    def seek(self, now: float, events: Catalog) -> Changes:
        """Start again from these events."""
        self.counters.seeks += 1
        self._forget()
        sequences, activity = self._recompute(now, events, ())
        return Changes(
            _apply(self.sequences, dict.fromkeys(self.sequences) | sequences),
            _apply(self.activity, dict.fromkeys(self.activity) | activity),
        )

    def advance(self, now: float, events: Catalog, removed: Iterable[int] = ()) -> Changes:
        """Remove the events with those keys, then add these or revise them. Time may go either way."""
        same = self._table.unchanged(events)  # To revise a mainshock would regroup its whole sequence.
        events, removed = events[~same], set(removed) - set(events.key[same].tolist())
        if len(self._table.events) > 2 * len(self._table.row_of) + _SPARE_ROWS:
            # Most rows are dead, and only starting again frees them.
            self._table.remove([*removed, *events.key.tolist()])
            self._table.append(events)
            return self.seek(now, self._table.current())
        sequences, activity = self._recompute(now, events, removed)
        return Changes(_apply(self.sequences, sequences), _apply(self.activity, activity))

    def grouping(self) -> Grouping:
        return self._sequences.grouping()

    def _forget(self) -> None:
        self._table = EventTable()
        self._activity = Activity(self._table, self._settings.activity)
        self._sequences = Sequences(self._table, self._settings.sequences)

    def _recompute(
        self, now: float, events: Catalog, removed: Iterable[int]
    ) -> tuple[dict[int, Sequence | None], dict[Tile, tuple[Band, ...]]]:
        gone = self._table.remove([*removed, *events.key.tolist()])
        added = self._table.append(events)
        sequences, activity = self._sequences.update(added, gone, now), self._activity.update(added, gone, now)
        self.counters.sequences += sum(map(bool, sequences.values()))
        self.counters.tiles += len(activity)
        return sequences, activity


def _apply(shown: dict[_Key, _Belt], recomputed: Mapping[_Key, _Belt | None]) -> dict[_Key, _Belt | None]:
    """Bring `shown` up to date, and return what really differs."""
    changes = {key: belt or None for key, belt in recomputed.items() if (belt or None) != shown.get(key)}
    for key, belt in changes.items():
        if belt is None:
            del shown[key]
        else:
            shown[key] = belt
    return changes


@dataclass(frozen=True, slots=True, eq=False)
class Findings:
    """Findings hold the belts of a catalogue. Sequences go by their mainshock's key."""

    grouping: Grouping
    sequences: dict[int, Sequence]
    activity: list[Band]
    strips: list[Strip]


def find_belts(events: Catalog, now: float, settings: BeltsSection, with_strips: bool = True) -> Findings:
    """Work out every belt of a catalogue at one moment, in one go."""
    tracker = Tracker(settings)
    tracker.seek(now, events)
    grouping = tracker.grouping()
    strips = find_strips(grouping.declustered(), now, settings.strips) if with_strips else []
    return Findings(grouping, tracker.sequences, joined(tracker.activity.values()), strips)
