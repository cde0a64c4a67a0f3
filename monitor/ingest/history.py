"""What became known when, as a replay shows it."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from feeds.delivery import Health
from feeds.files import read_catalogs
from feeds.report import Report
from feeds.schedule import schedule
from monitor.alarms.journal import Journal
from monitor.alarms.records import AlarmChange, AlarmStep, record_name
from monitor.alarms.timeliness import DAY_S
from monitor.ingest.messages import Replay
from monitor.shaking.aftershocks import Aftershocks
from monitor.shaking.lifetime import LONGEST_S
from monitor.stations.summary import Summary
from monitor.store.attachments import EvidenceCommand, EvidenceStep
from monitor.store.entry import Action, Entry
from monitor.store.event import Change, Event
from monitor.store.events import Events
from monitor.store.evidence_log import EvidenceLog
from monitor.store.log import Log
from monitor.store.logbook import LogbookEntry, LogbookRows
from monitor.store.orders import Orders
from monitor.store.record import record_id
from monitor.store.tsunami_warnings import TsunamiChange, TsunamiWarnings

_Revision = Callable[[], list[EvidenceCommand]]
"""It gives the evidence that the stations have by its moment, for the events as they then stand."""
_Step = list[Entry] | Action | EvidenceStep | _Revision
_Timed = Iterable[tuple[float, EvidenceStep | _Revision]]


def history(
    job: Replay, on_read: Callable[[list[Entry]], None] = lambda _entries: None
) -> Iterator[Change | TsunamiChange | AlarmStep | Health | Summary | LogbookEntry]:
    """Yield every change, in order of the moment at which it became known. That of a Health is its `since`.

    A store has the alarms, feeds' states and logbook that it recorded; files have the alarms that they would raise.
    Catalogues are given to `on_read` before that is worked out.
    """
    if job.waveforms:
        return _with_stations(job)
    if job.files:
        on_read(timeline := _at_their_moments(_read(job)))
        return with_alarms(job, _play(job, timeline, []))
    with Log(job.config.store.path) as log:
        journal = Journal(log)
        alarm_steps, healths = journal.recall(), journal.healths()
        actions, entries, evidence = log.actions(), list(log.entries()), EvidenceLog(log).whole()
        written = [one for one in LogbookRows(log).read_new() if isinstance(one, LogbookEntry)]
    timeline = [entry for entry in entries if entry.arrival != "import"]
    timeline += (imported := _at_their_moments(entry for entry in entries if entry.arrival == "import"))
    changes = _play(job, sorted(timeline, key=attrgetter("received")), actions, _with_imports(evidence, imported))
    return rekeyed(heapq.merge(changes, sorted([*healths, *written], key=_moment), in_order(alarm_steps), key=_moment))


def _with_stations(job: Replay) -> Iterator[Change | TsunamiChange | AlarmStep | Summary]:
    """Play the waveforms as a watch would have had them, and put their warnings among the catalogues' reports."""
    from monitor.ingest.waveforms.replayed_peaks import ReplayedPeaks
    from monitor.shaking.forecast import scale_at
    from monitor.stations.network import Network
    from monitor.stations.playback import Recording

    timeline, recording = _at_their_moments(_read(job)), Recording(job.waveforms, job.inventory)
    network = Network(
        recording.inventory, recording.clock, partial(scale_at, job.config.shaking), job.config.stations.detect
    )
    summaries, seq = [], max((entry.seq for entry in timeline), default=0)
    for result in recording.play(network):
        if isinstance(result, Summary):
            summaries.append(result)
        else:
            timeline.append(Entry(seq := seq + 1, recording.clock.now(), "live", result, seq))
    peaks = ReplayedPeaks(summaries)
    changes = peaks.noting(_play(job, sorted(timeline, key=attrgetter("received")), [], peaks.revisions()))
    return heapq.merge(summaries, with_alarms(job, changes), key=_moment)


def events_of_files(job: Replay, as_of: float = math.inf) -> list[Event]:
    """List the events that a replay of the job's files has shown by then, in order of origin time."""
    entries: Iterable[Entry] = _read(job)
    if as_of < math.inf:
        entries = (entry for entry in _at_their_moments(entries) if entry.received <= as_of)
    events = Events(job.config.store.authority)
    events.add(entries)
    order = attrgetter("preferred.origin_time", "preferred.catalog", "preferred.event_id", "preferred.test")
    return sorted(events.by_seq.values(), key=order)


def in_order(changes: Iterable[Any], latest: float = -math.inf) -> Iterator[Any]:
    """Move each change up to the latest time so far. The clock can be set back, but time along a stream never is."""
    for change in changes:
        latest = max(latest, change.time)
        yield change if change.time == latest else replace(change, time=latest)


def _moment(update: Change | TsunamiChange | AlarmStep | Health | Summary | LogbookEntry) -> float:
    return update.since if isinstance(update, Health) else update.time


def with_alarms(job: Replay, changes: Iterable[Change | TsunamiChange]) -> Iterator[Change | TsunamiChange | AlarmStep]:
    """Yield these changes with the alarms that they raise, until the last of those has cleared."""
    from monitor.alarms.machine import Machine

    machine, last = Machine(job.config, job.config.sites.read(), attended=False), 0.0
    for change in changes:
        yield from machine.run_to(last := change.time)
        yield change
        yield from machine.apply_update(change, change.time)
    yield from machine.run_to(last + DAY_S)


def rekeyed(updates: Iterable[Change | TsunamiChange | AlarmStep | Health | LogbookEntry]) -> Iterator[Any]:
    """Give each logged alarm the key of the event that holds its anchor. Each run and replay has keys of its own."""
    solutions: dict[str, list[tuple[Report, int]]] = {}
    for update in updates:
        if isinstance(update, Change) and update.event and not update.event.preferred.test:
            for solution in update.event.solutions:
                solutions.setdefault(record_name(solution), []).append((solution, update.key))
        elif isinstance(update, AlarmChange) and update.alarm.records and (anchor := update.alarm.anchor):
            key = next((key for one, key in reversed(solutions.get(anchor.record, [])) if anchor.is_of(one)), None)
            update = replace(update, alarm=replace(update.alarm, event_key=key))
        yield update


def _read(job: Replay) -> Iterator[Entry]:
    reports = read_catalogs([path for path in job.files if path not in job.waveforms], job.options)
    return (Entry(seq, 0, "import", report, seq) for seq, report in enumerate(reports, 1))


def _at_their_moments(entries: Iterable[Entry]) -> list[Entry]:
    by_report = {id(entry.report): entry for entry in entries}
    moments = schedule(entry.report for entry in by_report.values())
    return [Entry((seq := by_report[id(report)].seq), moment, "import", report, seq) for moment, report in moments]


def _with_imports(
    evidence: list[tuple[float, EvidenceStep]], imported: list[Entry]
) -> list[tuple[float, EvidenceStep]]:
    """Move evidence on an imported earthquake that had long ceased to matter to that record's place in the replay."""
    moments = {record_id(one.report): one.received for one in imported} if evidence else {}
    moved = (
        (moments.get(step.record, received) if received - step.origin_time > LONGEST_S else received, step)
        for received, step in evidence
    )
    return sorted(moved, key=itemgetter(0))


def _play(
    job: Replay, timeline: list[Entry], actions: list[Action], evidence: _Timed = ()
) -> Iterator[Change | TsunamiChange]:
    events, aftershocks = Events(job.config.store.authority), Aftershocks()
    entries = (Entry(one.seq, one.received, one.arrival, one.report, key) for key, one in enumerate(timeline, 1))
    # Each live report makes a change of its own. Others that came at one moment are taken together.
    steps = groupby(entries, lambda entry: (entry.received, entry.arrival == "live" and entry.seq))
    arrivals: Iterable[tuple[float, _Step]] = ((moment, list(step)) for (moment, _), step in steps)
    orders = [(action.time, action) for action in sorted(actions, key=attrgetter("time"))]
    done: list[Action] = []
    tsunamis = TsunamiWarnings()
    step: _Step
    for moment, step in heapq.merge(arrivals, orders, evidence, key=itemgetter(0)):
        if isinstance(step, Action):
            done.append(step)
            difference, backfill = events.set_orders(Orders(sorted(done, key=attrgetter("number")))), False
        elif isinstance(step, EvidenceStep):
            difference, backfill = events.attach([step]), False
        elif callable(step):
            made = [one for command in step() for one in events.steps_for(command, moment)]
            difference, backfill = events.attach(made), False
        else:
            yield from tsunamis.add(step)
            difference, backfill = events.add(step), step[-1].arrival == "backfill"
        yield from aftershocks.apply(Change(moment, key, event, backfill) for key, event in difference)
