"""Incremental, lazily loaded events against an oracle that compares every pair of records from scratch."""

import math
import random
from dataclasses import replace
from itertools import combinations

import pytest
from pyproj import Geod

from feeds.formats import parse
from monitor.config import Config
from monitor.config.store import StoreSection
from monitor.ingest.history import history
from monitor.ingest.jobs import Replay
from monitor.store import view as view_module
from monitor.store.log import Log
from monitor.store.selection import Box, Circle, Selection
from monitor.store.view import View
from tests.support.stores import T0, cancellation, events_in, name_of, quake, receive

SPHERE = Geod(a=6371, b=6371)


def oracle(reports, actions=()):
    """Sets of (catalog, id, test, serial of the standing values)."""
    records, names = {}, {}
    for report in sorted(reports, key=lambda r: (r.origin_time is not None, not r.cancelled, r.serial)):
        key = report.catalog, report.event_id, report.test
        cancelled = any(r.cancelled and (r.catalog, r.event_id, r.test) == key for r in reports)
        records[key] = replace(report, cancelled=cancelled)
        names.setdefault(key, set()).update([report.event_id, *report.aliases])
    undone = [action.details["action"] for action in actions if action.kind == "undo"]
    orders = [
        (a, *({(*pair, False) for pair in a.details.get(side, [])} for side in ("records", "from"))) for a in actions
    ]
    orders = [order for order in orders if order[0].number not in undone]
    links = []
    for (p, one), (q, other) in combinations(sorted(records.items()), 2):
        links += [((0, -a.number), p, q) for a, these, _ in orders if a.kind == "merge" and {p, q} <= these]
        if one.test != other.test:
            continue
        seconds = km = None
        if None not in (one.origin_time, other.origin_time):
            seconds = abs(one.origin_time - other.origin_time)
            spans = [(r.origin_time, r.origin_time + 60 * r.to_the_minute) for r in (one, other)]
            gap = max(0, max(start for start, _ in spans) - min(end for _, end in spans))
            km = SPHERE.inv(one.longitude, one.latitude, other.longitude, other.latitude)[2]
        if names[p] & names[q] and (p[0] == q[0] or seconds is None or (seconds <= 300 and km <= 1000)):
            links.append(((1, 0), p, q))
        if p[0] != q[0] and seconds is not None and gap <= 16 and km <= 100:
            links.append(((2, one.cancelled + other.cancelled, math.hypot(gap / 16, km / 100)), p, q))
    groups = [{key} for key in records]
    for (kind, rank, *_), p, q in sorted(links):
        one, other = (next(group for group in groups if key in group) for key in (p, q))
        split = any(
            a.kind == "split" and (kind or a.number > -rank) and ((one & x and other & y) or (one & y and other & x))
            for a, x, y in orders
        )
        if one is not other and not split and not (kind == 2 and {k[0] for k in one} & {k[0] for k in other}):
            groups.remove(other)
            one |= other
    located = [group for group in groups if any(records[key].origin_time is not None for key in group)]
    return {frozenset((*key, records[key].serial) for key in group) for group in located}


def as_sets(events):
    return {frozenset((r.catalog, r.event_id, r.test, r.serial) for r in event.solutions) for event in events}


def swarm(dice, size=45):
    """Three catalogues, thick with near misses, shared ids, aliases, revisions, cancellations and tests."""
    span, reports = dice.choice([40, 200, 900]), []
    for serial in range(size):
        catalog = dice.choice("abc")
        name = f"{catalog}:{dice.choice([catalog] * 4 + ['us'])}{dice.randrange(10)}"
        fields = {"serial": serial, "test": dice.random() < 0.05, "reviewed": dice.random() < 0.3}
        if dice.random() < 0.07:
            reports.append(cancellation(name, **fields))
            continue
        fields["to_the_minute"] = dice.random() < 0.15
        if dice.random() < 0.1:
            fields["aliases"] = (f"{dice.choice(['a', 'b', 'us'])}{dice.randrange(10)}",)
        reports.append(
            quake(name, dice.uniform(0, span), dice.uniform(0, 180), cancelled=dice.random() < 0.05, **fields)
        )
    return reports


def meddle(dice, log, reports, at):
    pairs = sorted({(report.catalog, report.event_id) for report in reports})
    chosen = dice.sample(pairs, min(4, len(pairs)))
    kind, details = dice.choice(
        [
            ("merge", {"records": chosen[:3]}),
            ("split", {"records": chosen[:1], "from": [pair for pair in pairs if pair != chosen[0]]}),
            ("pin", {"records": chosen[:1]}),
            ("undo", {"action": dice.randint(1, len(log.actions()) + 1)}),
        ]
    )
    log.act(kind, "ann", at, details)


def apply(shown, changes):
    for change in changes:
        if change.event:
            shown[change.key] = change.event
        else:
            del shown[change.key]
    return shown


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(view_module, "BATCH", 3)


@pytest.mark.parametrize("seed", range(40))
def test_following_rebuilding_rewinding_and_replaying_all_agree_with_the_oracle(seed, log, store_path, monkeypatch):
    monkeypatch.setattr(view_module, "CACHED_ENTRIES", 4 if seed % 2 else 1000)
    dice = random.Random(seed)
    reports = swarm(dice)
    dice.shuffle(reports)
    receive(log, *reports[:15], at=T0)
    follower = View(log)
    shown = {event.key: event for events in follower.since(T0) for event in events}
    past = {}
    for count in range(17, len(reports) + 1, 2):
        receive(log, *reports[count - 2 : count], at=T0 + count, backfill=dice.random() < 0.3)
        if dice.random() < 0.4:
            meddle(dice, log, reports[:count], T0 + count)
        while (changes := follower.advance()) is not None:
            apply(shown, changes)
        assert as_sets(shown.values()) == oracle(reports[:count], log.actions())
        past[T0 + count] = dict(shown)
    assert {event.key: event for event in events_in(log)} == shown
    moment = dice.choice(list(past))
    assert {event.key: event for event in events_in(log, as_of=moment)} == past[moment]
    assert apply({}, history(Replay(Config(store=StoreSection(path=store_path))))) == shown


@pytest.mark.parametrize("seed", range(25))
def test_order_and_repetition_change_nothing_that_is_printed(seed, tmp_path):
    dice = random.Random(seed)
    reports, outcomes = swarm(dice), []
    for attempt in range(3):
        messages = reports + dice.choices(reports, k=20)
        dice.shuffle(messages)
        with Log(tmp_path / f"{attempt}.sqlite", create=True) as log:
            receive(log, *messages)
            assert log.last_seq == len(reports)
            outcomes.append([(event.preferred, event.reason, event.solutions) for event in events_in(log)])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def test_a_new_report_loads_only_its_neighbours(log, monkeypatch):
    log.import_((quake(f"old:e{number}", number) for number in range(5000)), lambda: T0)
    loaded, entries_at = [], log.entries_at
    monkeypatch.setattr(log, "entries_at", lambda seqs: loaded.extend(seqs) or entries_at(seqs))
    view = View(log)
    receive(log, quake("new:x", 2500.2))
    [change] = view.advance()
    assert [name_of(solution) for solution in change.event.solutions] == ["new:x", "old:e2500"]
    assert len(loaded) == 32


def test_recent_means_that_it_happened_or_that_a_feed_reported_it(log):
    log.import_([quake("file:old", -900), quake("file:new", 100)], lambda: T0 + 500)
    receive(log, quake("feed:old", -800), at=T0 - 700)
    receive(log, quake("feed:late", -600), at=T0 + 1)
    assert {name_of(e.preferred) for events in View(log).since(T0) for e in events} == {"file:new", "feed:late"}


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (Selection(), "wefu"),
        (Selection(start=T0 + 100, end=T0 + 200), "ef"),
        (Selection(min_magnitude=4.5), "ef"),
        (Selection(max_magnitude=4.5), "we"),
        (Selection(min_depth=0, max_depth=20), "wf"),
        (Selection(region=Box(179, -40, -179, 40)), "we"),
        (Selection(region=Box(179, -40, 181, 40)), "we"),
        (Selection(region=Box(-179, -40, 179, 40)), "fu"),
        (Selection(region=Box(-180, -90, 180, 90)), "wefu"),
        (Selection(region=Circle(179.95, 30, 50)), "we"),
    ],
)
def test_a_selection_goes_by_the_preferred_solution(log, selection, ids):
    receive(log, quake("a:w", 0, longitude=0.0, magnitude=7.0, serial=1))
    receive(log, quake("a:w", 0, longitude=179.95, magnitude=4.0, serial=2))
    receive(log, quake("a:u", 300, magnitude=None, depth_km=None), quake("a:f", 200, longitude=0.05))
    receive(log, quake("a:e", 100, longitude=-179.95, magnitude=4.5, depth_km=600.0))
    assert "".join(event.preferred.event_id for event in View(log).select(selection)) == ids


@pytest.mark.parametrize("circle", [Circle(179, 60, 900), Circle(10, -85, 800), Circle(-70, 0, 12000)])
def test_a_circle_lies_within_its_box(circle):
    rim = [SPHERE.fwd(*circle[:2], azimuth, circle.radius_km - 0.001)[:2] for azimuth in range(360)]
    assert all(circle.contains(*point) and circle.box().contains(*point) for point in rim)


@pytest.mark.parametrize(
    "message",
    [
        '{"quakeshade": 1, "event_id": "x", "cancelled": true, "origin_time": 1700000000}',
        '{"quakeshade": 1, "event_id": "x", "cancelled": true, "origin_time": 1700000000, "latitude": 30}',
        '{"id": "x", "geometry": null, "properties": {"time": 1700000000000, "status": "deleted", "net": "us"}}',
        "id,time,lat,lon,status\nx,2023-11-14T22:13:20Z,,,deleted\n",
        'id,time,lat,lon,status,magtype,catalog,details\nx,,,,deleted,,us,"{""origin_time"":1700000000}"\n',
    ],
)
def test_a_deletion_with_a_time_but_no_epicentre_is_no_event_and_still_cancels(log, message):
    receive(log, quake("other:y"), *parse(message.encode(), "us"))
    assert [name_of(event.preferred) for event in events_in(log)] == ["other:y"]
    receive(log, quake("us:x", 0, 500))
    assert [name_of(event.preferred) for event in events_in(log) if event.preferred.cancelled] == ["us:x"]
