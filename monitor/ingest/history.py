"""What became known when: the story that a replay tells."""

import heapq
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter, itemgetter

from feeds.files import read_catalog
from feeds.schedule import schedule
from monitor.ingest.jobs import Replay
from monitor.store.entry import Action, Entry, steps
from monitor.store.event import Change, Event
from monitor.store.events import Events
from monitor.store.log import Log
from monitor.store.orders import Orders


def history(job: Replay) -> Iterator[Change]:
    """Every change, in order of the moment at which it became known."""
    if job.files:
        return _play(job, _at_their_moments(_read(job)), [])
    with Log(job.config.store.path) as log:
        actions, entries = log.actions(), list(log.entries())
    timeline = [entry for entry in entries if entry.arrival != "import"]
    timeline += _at_their_moments(entry for entry in entries if entry.arrival == "import")
    return _play(job, sorted(timeline, key=attrgetter("received")), actions)


def events_of_files(job: Replay, as_of: float = math.inf) -> list[Event]:
    """The events that a replay of the job's files has shown by then, in order of origin time."""
    entries: Iterable[Entry] = _read(job)
    if as_of < math.inf:
        entries = (entry for entry in _at_their_moments(entries) if entry.received <= as_of)
    events = Events(job.config.store.authority)
    events.add(entries)
    order = attrgetter("preferred.origin_time", "preferred.catalog", "preferred.event_id", "preferred.test")
    return sorted(events.by_seq.values(), key=order)


def _read(job: Replay) -> Iterator[Entry]:
    reports = chain.from_iterable(read_catalog(path, job.options) for path in job.files)
    return (Entry(seq, 0, "import", report, seq) for seq, report in enumerate(reports, 1))


def _at_their_moments(entries: Iterable[Entry]) -> list[Entry]:
    by_report = {id(entry.report): entry for entry in entries}
    moments = schedule(entry.report for entry in by_report.values())
    return [Entry((seq := by_report[id(report)].seq), moment, "import", report, seq) for moment, report in moments]


def _play(job: Replay, timeline: list[Entry], actions: list[Action]) -> Iterator[Change]:
    events = Events(job.config.store.authority)
    rekeyed = (Entry(*entry[:4], key) for key, entry in enumerate(timeline, 1))
    arrivals: Iterable[tuple[float, list[Entry] | Action]] = ((step[0].received, step) for step in steps(rekeyed))
    deeds = [(action.time, action) for action in sorted(actions, key=attrgetter("time"))]
    done: list[Action] = []
    step: list[Entry] | Action
    for moment, step in heapq.merge(arrivals, deeds, key=itemgetter(0)):
        if isinstance(step, Action):
            done.append(step)
            difference, backfill = events.obey(Orders(sorted(done, key=attrgetter("number")))), False
        else:
            difference, backfill = events.add(step), step[-1].arrival == "backfill"
        for key, event in difference:
            yield Change(moment, key, event, backfill)
