"""All that a display has received, kept so that it can say what was known at any moment."""

import bisect
import math
import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from feeds.delivery import Health
from feeds.identity import WARNING_SHIFT_S
from feeds.report import Report
from monitor.alarms.incident_entries import entry_for
from monitor.alarms.records import MILD, Alarm, AlarmChange, AlarmStep, Shelf, ShelfChange, record_name
from monitor.drill.warning import is_simulated
from monitor.ingest.messages import EarlierSummary, Update
from monitor.seismology.catalog import DAY_S
from monitor.shaking.lifetime import INCIDENT_S, lifetime_s
from monitor.situation.alarm_marks import AlarmMarks
from monitor.situation.history import History
from monitor.situation.station_history import StationHistory
from monitor.stations.summary import Summary
from monitor.store.event import Change
from monitor.store.logbook import LogbookEntry
from monitor.store.logbook_state import Logbook, LogbookState
from monitor.store.tsunami_warnings import TsunamiChange

State = TypeVar("State")


class StateHistory(Generic[State]):
    """Keeps the successive states of named things."""

    def __init__(self) -> None:
        self._times: list[float] = []
        self._entries: list[tuple[str, State, bool]] = []
        self._state: dict[str, State] = {}
        self._folded = 0

    def add(self, time: float, name: str, entry: State, ends: bool = False) -> None:
        self._times.append(max([time, *self._times[-1:]]))
        self._entries.append((name, entry, ends))

    @property
    def times(self) -> Sequence[float]:
        return self._times

    @property
    def names(self) -> set[str]:
        return {name for name, _, _ in self._entries}

    def at(self, moment: float) -> Mapping[str, State]:
        """Return the last state of each thing that had begun and not ended."""
        count = bisect.bisect(self._times, moment)
        if count < self._folded:
            self._state, self._folded = {}, 0
        for name, entry, ends in self._entries[self._folded : count]:
            self._state[name] = entry
            if ends:
                del self._state[name]
        self._folded = count
        return self._state

    def latest(self, moment: float, most: int) -> list[State]:
        """List the last entries up to a moment, the newest first."""
        count = bisect.bisect(self._times, moment)
        return [entry for _, entry, _ in reversed(self._entries[max(0, count - most) : count])]

    def forget(self, moment: float, ended: Iterable[str] = ()) -> None:
        """Keep, of what came before, only what still held then and is not named as `ended`."""
        holding = dict(self.at(moment))
        for name in ended:
            del holding[name]
        self._times[: self._folded] = [moment] * len(holding)
        self._entries[: self._folded] = [(name, entry, False) for name, entry in holding.items()]
        self._state, self._folded = {}, 0


class Timeline:
    """A Timeline holds each change of the events, alarms, shelves, feeds and stations of one watch, replay or drill."""

    def __init__(self) -> None:
        self.history = History()
        self.alarm_steps = StateHistory[AlarmStep]()
        self.health = StateHistory[Health]()
        self.tsunamis = StateHistory[TsunamiChange]()
        self.stations = StationHistory()
        self.logbook = Logbook()
        self.alarm_marks = AlarmMarks()
        self.simulated: dict[str, Report] = {}
        """These earthquakes of a drill or a demo have simulated stations. The keys are their identifiers."""
        self.tags: dict[str, str] = {}
        """Each event's alarm has a letter: the first that was free when it was raised."""
        self._event_alarms = StateHistory[Alarm]()
        self._tags_held = dict.fromkeys(string.ascii_uppercase, -math.inf)
        self._rehearsed: dict[tuple[str, float], tuple[str, float]] = {}
        self._incident_keys: tuple[object, set[int]] = None, set()

    def absorb(self, updates: Iterable[Update]) -> None:
        changes = []
        for update in updates:
            if isinstance(update, Change):
                changes.append(update)
                if update.event and (report := update.event.preferred).final and is_simulated(report):
                    self.simulated[report.event_id] = report
            elif isinstance(update, LogbookEntry):
                self.logbook.add(update)
            elif isinstance(update, TsunamiChange):
                self.tsunamis.add(update.time, str(update.key), update, ends=update.warning is None)
            elif isinstance(update, Summary):
                self.stations.add(update)
            elif isinstance(update, EarlierSummary):
                self.stations.add_earlier(update.summary, update.until)
            elif isinstance(update, Health):
                time = max(update.since, update.last_heartbeat or update.since, update.last_report or update.since)
                self.health.add(time, update.feed, update)
            elif isinstance(update, ShelfChange):
                self.alarm_steps.add(update.time, f"shelf:{update.shelf.id}", update, update.shelf.state != "active")
            elif isinstance(update, AlarmChange):
                self.alarm_steps.add(update.time, update.alarm.id, update, update.alarm.state == "cleared")
                if update.alarm.kind == "event":
                    void = update.alarm.state == "cleared" and (update.alarm.withdrawn or update.what == "merged")
                    self._event_alarms.add(update.time, update.alarm.id, update.alarm, ends=void)
                    self._tag(update)
                    if entry := entry_for(update):
                        self.logbook.add(entry)
                    self.alarm_marks.add(update, self.tags[update.alarm.id])
        self.history.extend(changes)

    def _tag(self, step: AlarmChange) -> None:
        """Give an alarm a letter. No other gets it while the event may have a card, unless the letters run out."""
        alarm, held = step.alarm, self._tags_held
        if alarm.id not in self.tags:
            first = min(held, key=lambda letter: max(held[letter], step.time))
            self.tags[alarm.id] = first if held[first] < math.inf else "+"
        if (tag := self.tags[alarm.id]) in held and (alarm.state != "cleared" or step.what != "revised"):
            hold_s = 0 if alarm.withdrawn or step.what == "merged" else DAY_S if alarm.impact in MILD else INCIDENT_S
            held[tag] = alarm.announced + hold_s if alarm.state == "cleared" else math.inf

    def rehearse_acknowledgement(self, alarm: Alarm, who: str, now: float) -> None:
        """Show an alarm as acknowledged from that moment on, and change nothing else."""
        self._rehearsed[alarm.id, alarm.announced] = who, now

    def alarms(self, moment: float) -> list[Alarm]:
        """List the alarms that were open."""
        alarms = [each.alarm for each in self.alarm_steps.at(moment).values() if isinstance(each, AlarmChange)]
        for index, alarm in enumerate(alarms):
            who, when = self._rehearsed.get((alarm.id, alarm.announced), ("", 0.0))
            if who and alarm.unacknowledged and when <= moment:
                alarms[index] = replace(alarm, acknowledged_by=who, acknowledged_time=when)
        return alarms

    def event_alarms(self, moment: float) -> dict[int, Alarm]:
        """Return the last state of each event's alarm by the event's key, unless it was cancelled and has cleared."""
        return {one.event_key: one for one in self._event_alarms.at(moment).values() if one.event_key is not None}

    def incident_keys(self, logbook: LogbookState, known: int) -> set[int]:
        """Find the events that opened or joined the open incident, after so many changes."""
        history = self.history
        if self._incident_keys[0] != (version := (logbook, history, known)):
            keys = set[int]()
            if names := logbook.earthquakes:
                times = history["origin_time"][rows := history.current(known)]
                for name in names:
                    near = map(history.event, rows[abs(times - name.origin_time) <= WARNING_SHIFT_S].tolist())
                    keys |= {one.key for one in near if any(record_name(its) in name.records for its in one.solutions)}
            self._incident_keys = version, keys
        return self._incident_keys[1]

    def shelves(self, moment: float) -> list[Shelf]:
        return [each.shelf for each in self.alarm_steps.at(moment).values() if isinstance(each, ShelfChange)]

    def forget(self, moment: float) -> None:
        """Drop what came before, except for the events and alarms that may have mattered then, or are an incident's."""
        held = self.incident_keys(self.logbook.at(math.inf), len(self.history))
        past = [one for one in self._event_alarms.at(moment).values() if one.event_key not in held]
        over = [one.id for one in past if one.state == "cleared" and moment - one.announced > INCIDENT_S]
        self._event_alarms.forget(moment, over)
        history = self.history
        lasting = moment - history["origin_time"] < lifetime_s(history["magnitude"]).clip(max=INCIDENT_S)
        self.history = history.since(moment, {*held, *history["key"][lasting].tolist(), *self.event_alarms(math.inf)})
        self._incident_keys = None, set()
        self.alarm_steps.forget(moment)
        self.tags = {name: self.tags[name] for name in self._event_alarms.names}
        self.simulated = {name: one for name, one in self.simulated.items() if (one.origin_time or 0) > moment - DAY_S}
        self.alarm_marks.forget(moment)
        self.health.forget(moment)
        tsunamis = self.tsunamis.at(moment).items()
        self.tsunamis.forget(
            moment, [key for key, one in tsunamis if one.warning and one.warning.until < moment - DAY_S]
        )
        self.stations.forget(moment)
