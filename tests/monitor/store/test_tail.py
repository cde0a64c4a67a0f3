"""What a live watch reads from the log, and what it leaves there."""

from dataclasses import replace
from functools import partial

import pytest

from feeds.errors import QuakeshadeError
from monitor.store import tail as tail_module
from monitor.store.record import record_id
from monitor.store.tail import Tail
from tests.support.log_watch import Watch
from tests.support.stores import T0, name_of, quake, receive


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(tail_module, "BATCH", 3)


def test_a_new_report_loads_only_its_neighbours(log, monkeypatch):
    log.import_((quake(f"old:e{number}", number) for number in range(5000)), lambda: T0)
    loaded, entries_at = [], log.entries_at
    monkeypatch.setattr(log, "entries_at", lambda seqs: loaded.extend(seqs) or entries_at(seqs))
    watch = Watch(log)
    receive(log, quake("new:x", 2500.2))
    watch.advance()
    assert [names for names in watch.names if " " in names] == ["new:x old:e2500"]
    assert len(loaded) == 1 + 32


def test_recent_means_that_it_happened_or_that_a_feed_reported_it(log):
    log.import_([quake("file:old", -900), quake("file:new", 100)], lambda: T0 + 500)
    receive(log, quake("feed:old", -800), at=T0 - 700)
    receive(log, quake("feed:late", -600), at=T0 + 1)
    watch = Watch(log)
    watch.read_past()
    assert watch.names == ["feed:late", "file:new"]


def test_a_watch_passes_over_an_import_of_old_earthquakes(log):
    watch = Watch(log)
    log.import_([*(quake(f"file:old{n}", -1e6 - 99 * n) for n in range(9)), quake("file:new", 100)], lambda: T0 + 500)
    watch.advance()
    assert watch.names == ["file:new"]


def test_a_start_reads_only_what_is_named_or_has_just_come(log):
    receive(log, quake("a:named", -900), quake("a:other", -800), at=T0 - 700)
    receive(log, quake("a:latest"), at=T0 + 5)
    assert {entry.report.event_id for entry in Tail(log).urgent(["named"], T0).entries} == {"named", "latest"}


@pytest.mark.parametrize("failing", range(14))
def test_reading_goes_on_after_an_error_and_leaves_nothing_out(log, failing):
    reports = [quake(f"a:e{number}", 100 * number) for number in range(9)]
    receive(log, *reports[:7])
    watch = Watch(log)
    receive(log, *reports[7:])
    log.act("merge", "ann", T0 + 999, {"records": [["a", "e0"], ["a", "e8"]]})
    statements, errors, read_all = iter(range(1000)), [], log.database.all

    def unreliable(*arguments):
        if next(statements) == failing:
            raise QuakeshadeError("disk I/O error")
        return read_all(*arguments)

    log.database.all = unreliable
    for step in (partial(watch.tail.read_past, T0), partial(watch.tail.advance, T0)):
        while True:
            try:
                if not (batch := step()):
                    break
                watch.read(batch)
            except QuakeshadeError as error:
                errors.append(error)
    assert (len(errors), watch.names) == (1, ["a:e0 a:e8", *map(name_of, reports[1:8])])


def test_a_watch_forgets_what_is_old_and_reads_it_again_when_it_is_revised(log):
    old, joined = quake("a:old", serial=2), quake("b:old", 1)
    receive(log, old, joined, quake("a:revised", 500), quake("a:twice", 900, warning=True), at=T0 + 1000)
    receive(log, quake("b:revised", 501, reviewed=True), quake("a:twice", 9000, warning=True), at=T0 + 9005)
    watch = Watch(log)
    watch.read_past()
    list(watch.events.forget(T0 + 5000))
    watch.tail.forget()
    held = {name: watch.events.holding(("a", name, False)) for name in ("old", "revised", "twice")}
    assert {name: [event.preferred.origin_time - T0 for event in events] for name, events in held.items()} == {
        "old": [],
        "revised": [501],
        "twice": [9000],
    }
    receive(log, replace(old, serial=1, magnitude=4.0), at=T0 + 9100)
    watch.advance(T0 + 5000)
    assert [event.solutions for event in watch.events.holding(record_id(old))] == [(old, joined)]
