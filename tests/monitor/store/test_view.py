"""Incremental, lazily loaded events against an oracle that compares every pair of records from scratch."""

import math
import random
from dataclasses import replace
from itertools import combinations, product

import pytest
from pyproj import Geod

from feeds.formats import parse
from monitor.config import Config
from monitor.config.store import StoreSection
from monitor.ingest.history import history
from monitor.ingest.messages import Replay
from monitor.store import tail as tail_module
from monitor.store import view as view_module
from monitor.store.events import Events
from monitor.store.log import Log
from monitor.store.orders import Orders
from monitor.store.selection import Box, Circle, Selection
from monitor.store.view import View
from tests.support.log_watch import Watch
from tests.support.stores import T0, cancellation, events_in, name_of, quake, receive

SPHERE = Geod(a=6371, b=6371)


def closeness(one, other):
    """Give the scaled distance between two solutions, or None if they cannot be one earthquake."""
    if None in (one.origin_time, other.origin_time):
        return None
    spans = [(r.origin_time, r.origin_time + 60 * r.to_the_minute) for r in (one, other)]
    gap = max(0, max(start for start, _ in spans) - min(end for _, end in spans))
    km = SPHERE.inv(one.longitude, one.latitude, other.longitude, other.latitude)[2]
    smaller, larger = sorted([one, other], key=lambda report: report.magnitude)
    alike = larger.magnitude - smaller.magnitude <= (3 if smaller.warning else 2.5)
    return math.hypot(gap / 16, km / 100) if gap <= 16 and km <= 100 and alike else None


def agree(ones, others):
    """Tell whether two firm clusters can be one earthquake: they share no catalogue, and some pair of them is close."""
    pairs = list(product(ones, others))
    close = (one.cancelled or other.cancelled or closeness(one, other) is not None for one, other in pairs)
    return all(one.catalog != other.catalog for one, other in pairs) and any(close)


def summary(reports):
    """A cancellation can spread within an event, so only that of a lone solution is compared."""
    return frozenset((r.catalog, r.event_id, r.test, r.serial, len(reports) == 1 and r.cancelled) for r in reports)


def oracle(reports, actions=()):
    """Give the summary of each event."""
    records, names = {}, {}
    for report in sorted(reports, key=lambda r: (r.origin_time is not None, not r.cancelled, r.serial)):
        key = report.catalog, report.event_id, report.test
        deletions = [r.serial for r in reports if r.cancelled and (r.catalog, r.event_id, r.test) == key]
        cancelled = any(report.warning or serial >= report.serial for serial in deletions)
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
            km = SPHERE.inv(one.longitude, one.latitude, other.longitude, other.latitude)[2]
        if names[p] & names[q] and (p[0] == q[0] or seconds is None or (seconds <= 300 and km <= 1000)):
            links.append(((1, 0), p, q))
        if p[0] != q[0] and (distance := closeness(one, other)) is not None:
            links.append(((2, one.cancelled + other.cancelled, distance), p, q))
    groups = [{key} for key in records]
    firm = {key: [report] for key, report in records.items()}  # What operators and identifiers have joined to each.
    for (kind, rank, *_), p, q in sorted(links):
        one, other = (next(group for group in groups if key in group) for key in (p, q))
        split = any(
            a.kind == "split" and (kind or a.number > -rank) and ((one & x and other & y) or (one & y and other & x))
            for a, x, y in orders
        )
        chained = kind == 2 and not all(agree(firm[x], firm[y]) for x, y in product(one, other))
        if one is not other and not split and not chained:
            groups.remove(other)
            one |= other
            if kind < 2:
                firm |= dict.fromkeys(one, tuple(records[key] for key in one))
    located = [group for group in groups if any(records[key].origin_time is not None for key in group)]
    return {summary([records[key] for key in group]) for group in located}


def as_sets(events):
    return {summary(event.solutions) for event in events}


def without_keys(events):
    return {(event.preferred, event.reason, event.solutions, event.standing, event.pinned) for event in events}


def swarm(dice, size=45):
    """Make three catalogues, thick with near misses, shared ids, aliases, revisions, cancellations and tests."""
    span, reports = dice.choice([40, 200, 900]), []
    for serial in range(size):
        catalog = dice.choice("abc")
        name = f"{catalog}:{dice.choice([catalog] * 4 + ['us'])}{dice.randrange(10)}"
        fields = {"serial": serial, "test": dice.random() < 0.05, "reviewed": dice.random() < 0.3}
        fields["warning"] = catalog == "c" and span == 40  # Over a longer span they would be several earthquakes.
        if dice.random() < 0.07:
            reports.append(cancellation(name, **fields))
            continue
        fields["magnitude"] = dice.randint(12, 30) / 4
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
    monkeypatch.setattr(tail_module, "BATCH", 3)


@pytest.mark.parametrize("seed", range(40))
def test_following_rebuilding_rewinding_and_replaying_all_agree_with_the_oracle(seed, log, store_path, monkeypatch):
    monkeypatch.setattr(view_module, "CACHED_ENTRIES", 4 if seed % 2 else 1000)
    dice = random.Random(seed)
    reports = swarm(dice)
    dice.shuffle(reports)
    receive(log, *reports[:15], at=T0)
    watch = Watch(log)
    watch.read_past()
    past = {}
    for count in range(17, len(reports) + 1, 2):
        receive(log, *reports[count - 2 : count], at=T0 + count, backfill=dice.random() < 0.3)
        if dice.random() < 0.4:
            meddle(dice, log, reports[:count], T0 + count)
        watch.advance()
        assert as_sets(watch.shown.values()) == oracle(reports[:count], log.actions())
        past[T0 + count] = without_keys(watch.shown.values())
    rebuilt = {event.key: event for event in events_in(log)}
    assert without_keys(rebuilt.values()) == without_keys(watch.shown.values())
    moment = dice.choice(list(past))
    assert without_keys(events_in(log, as_of=moment)) == past[moment]
    replayed = apply({}, history(Replay(Config(store=StoreSection(path=store_path)))))
    bare = {"aftershock_strike_deg": None, "aftershock_rupture": None}
    assert {key: replace(event, **bare) for key, event in replayed.items()} == rebuilt


def namesakes(dice):
    """Make warnings whose identifiers come round each day, some cancelled, and CENC's stages of the same quakes."""
    reports = []
    for day, name in product(range(1, 4), "xy"):
        start, north_km = 86400 * day + dice.uniform(0, 30), dice.uniform(0, 150)
        for serial in range(1, dice.randint(2, 4)):
            fields = {"serial": serial, "warning": True, "magnitude": dice.uniform(4, 7)}
            reports.append(quake(f"eew:{name}", start + serial, north_km, **fields))
        if dice.random() < 0.4:
            reports.append(cancellation(f"eew:{name}", serial=9, updated_time=T0 + start + 20, warning=True))
        for stage in dice.sample(["AU", "CD", "CC"], 2):
            fields = {"reviewed": stage != "AU", "updated_time": T0 + start + dice.uniform(60, 600)}
            reports.append(quake(f"cenc:{stage}.{day}{name}", start + dice.uniform(0, 9), north_km, **fields))
    return reports


@pytest.mark.parametrize("seed", range(40))
def test_a_watch_has_the_events_of_a_view_whatever_the_order_and_route(seed, log):
    dice = random.Random(seed)
    reports = swarm(dice) + namesakes(dice)
    dice.shuffle(reports)
    receive(log, *reports[:20], at=T0)
    watch = Watch(log)
    watch.read(watch.tail.urgent([report.event_id for report in reports[:3]], math.inf))
    unstored = []
    for report in reports[20:] + dice.choices(reports, k=15):
        if (route := dice.choice(["feed", "feed", "process", "import"])) == "feed":
            watch.add_report(report, T0 + 1)
            unstored.append(report)
        elif route == "process":
            receive(log, report, at=T0 + 1)
        else:
            log.import_([report], lambda: T0 + 1)
        if dice.random() < 0.2:
            receive(log, *unstored, at=T0 + 1)
            unstored.clear()
        if dice.random() < 0.3:
            watch.read(*filter(None, [watch.tail.read_past(T0) or watch.tail.advance(T0)]))
    receive(log, *unstored, at=T0 + 1)
    watch.read_past()
    watch.advance()
    assert without_keys(watch.shown.values()) == without_keys(events_in(log))
    assert len(watch.shown) == len(events_in(log))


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


def scattered(dice):
    """Make mostly lone earthquakes, and pairs that only one kind of link can join."""
    reports = []
    for number in range(60):
        start, aliases = 1000 * number, dice.choice([(), (), (f"a{number}",), (f"a{number}", f"e{number}")])
        name, later = dice.choice([f"e{number}"] * 5 + [f"AU.{number}"]), start + dice.choice([0, 15, 70, 77, 250])
        fields = {"magnitude": dice.choice([None, 5.0, 7.0, 7.0]), "depth_km": dice.choice([None, 5.0, 50.0])}
        fields |= {"reviewed": dice.random() < 0.5, "updated_time": dice.choice([None, T0])}
        reports.append(quake(f"a:{name}", start, dice.uniform(0, 20), aliases=aliases, **fields))
        partners = [
            quake(f"{dice.choice('ab')}:{name}", later, magnitude=6.0),
            quake(f"b:other{number}", later),
            quake(f"b:other{number}", 2 * start - later, to_the_minute=True),
            quake(f"{dice.choice('ab')}:a{number}", later),
            quake(f"a:other{number}", later, aliases=(dice.choice([name, f"a{number}"]),)),
            quake(f"a:CD.{number}", start + 3),
            quake(f"{dice.choice('ab')}:shaking-{number}", start + 20, 5, assumed_hypocentre=True, warning=True),
            quake(f"b:shaking-{number}", start + 90, 400, assumed_hypocentre=True, warning=True),
            quake(f"a:other{number}", start, test=True),
            cancellation(f"{dice.choice('ab')}:{dice.choice([name, f'a{number}'])}"),
        ]
        reports += dice.sample(partners, dice.choice([0, 1, 1]))
    return reports


@pytest.mark.parametrize("seed", range(12))
def test_lone_entries_make_the_events_that_associating_everything_does(seed, log, monkeypatch):
    dice = random.Random(seed)
    reports = scattered(dice)
    dice.shuffle(reports)
    receive(log, *reports[:70], at=T0 + 1e5)
    receive(log, *reports[70:], at=T0 + 2e5)
    for _ in range(3):
        meddle(dice, log, dice.sample(reports, 5), T0 + 1e5)
    as_of = dice.choice([T0 + 1e5, math.inf])
    everything = Events((), Orders(log.actions()))
    everything.add(entry for entry in log.entries() if entry.received <= as_of)
    view = View(log, as_of=as_of)
    receive(log, quake("a:after the view was made", 500), at=T0)
    lone, only_solution = [], view_module.only_solution
    monkeypatch.setattr(view_module, "only_solution", lambda *given: lone.append(given) or only_solution(*given))
    chosen = Selection(T0 + 5010, T0 + 50_000, 5, 6.5, 5, 10, dice.choice([Box(99, 30, 101, 30.1), Circle(100, 30, 9)]))
    for selection in (Selection(), chosen):
        expected = {event for event in everything.by_seq.values() if selection.admits_report(event.preferred)}
        events = list(view.select(selection))
        assert set(events) == expected and len(events) == len(expected)
        order = [(one.preferred.origin_time, one.preferred.catalog, one.preferred.event_id) for one in events]
        assert order == sorted(order)
    assert len(lone) > 10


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
