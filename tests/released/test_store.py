"""A store that a release wrote opens whole, and later code goes on from it."""

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import asdict

import pytest

from monitor.alarms import wire
from monitor.alarms.journal import Journal
from monitor.config import Config
from monitor.ingest.messages import CaughtUp, Replay, Watch
from monitor.store.log import Log
from tests.released.golden import END, FOLDER, assert_keeps, lines, payloads, shifted, text
from tests.support.alarms import SITES, just_now
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.network import Console
from tests.support.stores import T0, events_in, name_of, publish, quake, receive, saved

DAY = 86400
PRINTED = {
    "events.csv": "events --all --format csv --end 2023-12-01",
    "alarms.txt": "alarms",
    "alarms_open.txt": "alarms --open",
    "store_actions.txt": "store actions",
    "store_messages.txt": "store messages",
}
STEPS = payloads("alarms", "shelves")


def make(path, shift_s=0):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(shifted(text("store.sql"), shift_s))
    return path


def select(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def rows_of(path):
    """For each table, a query of the columns that it has now, and its rows."""
    queries = []
    for (table,) in select(path, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        columns = [name for (name,) in select(path, f"SELECT name FROM pragma_table_info('{table}')")]
        queries.append(f"SELECT {', '.join(columns)} FROM {table}")
    return {sql: set(select(path, sql)) for sql in queries}


def lost(path, before):
    return {sql: gone for sql, rows in before.items() if (gone := rows - set(select(path, sql)))}


def steps_in(updates):
    return [json.loads(wire.encode(one)) for one in updates if hasattr(one, "what")]


def write_to(path, cli):
    """Import an earthquake that comes a year after the others."""
    assert cli("import", saved(path.with_name("later.jsonl"), quake("later:x", 365 * DAY)), "--store", path)[0] == 0


@pytest.fixture(params=["untouched", "written to"])
def store(request, store_path, cli):
    make(store_path)
    if request.param == "written to":
        write_to(store_path, cli)
    return store_path


@pytest.mark.parametrize("name", PRINTED)
def test_each_command_prints_what_the_release_printed(store, cli, name):
    assert cli(*PRINTED[name].split(), "--store", store) == (0, text(name), "")


def test_reading_leaves_the_store_fit_for_the_release(store_path, cli):
    before = rows_of(make(store_path))
    for command in PRINTED.values():
        assert cli(*command.split(), "--store", store_path)[0] == 0
    assert (rows_of(store_path), select(store_path, "PRAGMA user_version")) == (before, [(1,)])


def test_writing_changes_no_row_of_any_table(store_path, cli):
    before = rows_of(make(store_path))
    assert len(before) == 6 and all(before.values())
    write_to(store_path, cli)
    assert cli("alarms", "acknowledge", "feed:spare", "--operator", "bo", "--store", store_path)[0] == 0
    assert lost(store_path, before) == {}
    assert "later" in cli("events", "--store", store_path)[1]
    assert "acknowledged" in cli("alarms", "--start", "2023-12-01", "--store", store_path)[1]


@pytest.mark.parametrize("sql", ["DELETE FROM reports", "DELETE FROM actions", "UPDATE actions SET who = ''"])
def test_its_log_stays_append_only(store, sql):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        select(store, sql)


def test_its_reports_messages_and_identity_are_read_back(store):
    released = lines("report_values.jsonl")
    with Log(store) as log:
        entries = list(log.entries())[: len(released)]
        assert_keeps(released, [asdict(entry.report) for entry in entries])
        assert {entry.arrival for entry in entries} == {"live", "backfill", "import"}
        assert (log.client_id, log.last_received("agency")) == ("qs0123456789ab", T0 + 5)
        assert log.payload(next(log.messages(only_rejected=True)).number) == b"<html>\xff"


def test_its_reports_are_not_stored_a_second_time(store, cli):
    before = select(store, "SELECT count(*) FROM reports")
    assert cli("import", FOLDER / "reports.jsonl", "--store", store)[0] == 0
    assert select(store, "SELECT count(*) FROM reports") == before


def test_its_merge_and_pin_hold_from_their_time_on_and_through_a_new_revision(store):
    night = -10 * DAY

    def mainshock(**when):
        return next(event for event in events_in(log, **when) if "eew:w1" in map(name_of, event.solutions))

    with Log(store) as log:
        assert [len(mainshock(as_of=T0 + night + seconds).solutions) for seconds in (325, 335, 1105)] == [2, 3, 4]
        receive(log, revision := quake("eew:w1", night, 20, magnitude=7.0, serial=3, warning=True), at=END)
        assert (mainshock().preferred, mainshock().reason) == (revision, "pinned by ann")


def test_its_alarm_steps_and_healths_are_recalled(store):
    rows = select(store, "SELECT details FROM actions WHERE kind = 'health' ORDER BY number")
    with Log(store) as log:
        assert_keeps(STEPS, steps_in(Journal(log).recall()))
        healths = [asdict(health) for health in Journal(log).healths()]
    assert len(healths) == 5
    assert_keeps([json.loads(details) for (details,) in rows], healths)


def test_a_recall_of_the_last_day_has_the_alarm_that_has_been_open_for_weeks(store):
    assert (STEPS[0]["alarm"]["id"], STEPS[0]["time"] < END - 30 * DAY) == ("feed:spare", True)
    with Log(store) as log:
        recalled = steps_in(Journal(log).recall(END - DAY))
    assert_keeps([STEPS[0], *(step for step in STEPS if step["time"] >= END - DAY)], recalled)


def test_a_replay_tells_the_same_steps(store):
    with ForkedIngest(Replay(Config(store={"path": store}))) as process:
        console = Console(process)
        console.until(lambda: console.seen(CaughtUp))
    assert_keeps(STEPS, steps_in(console.updates))


def test_a_watch_goes_on_with_what_was_open_and_with_the_drawn_region(store_path, mosquitto, webhook, stack, cli):
    """The release stopped 16 minutes ago: its reports are no longer fresh, and none of its alarms has run out."""
    shift_s = time.time() - END - 16 * 60
    before = rows_of(make(store_path, shift_s))
    steps = json.loads(shifted(json.dumps(STEPS), shift_s))
    last = {step["alarm"]["id"]: step for step in steps if "alarm" in step}
    feeds = [{"name": name, "source": mosquitto.url(name)} for name in ("agency", "spare")]
    alarms = {"sound": False, "feed_grace_s": 600, "output": [{"url": webhook.url}]}
    config = Config(store={"path": store_path}, sites=SITES, feed=feeds, alarms=alarms)
    console = Console(stack.enter_context(ForkedIngest(Watch(config, 3600))))

    def posted(name, what):
        bodies = (body for _, _, body in webhook.posts[:])
        return next((one for one in bodies if (one.get("alarm", {}).get("id"), one["what"]) == (name, what)), None)

    console.until(lambda: console.seen(CaughtUp) and all(console.health(one["name"]).state == "up" for one in feeds))
    for name in "feed:spare", "fault:log":
        cleared = wait_until(lambda name=name: posted(name, "cleared"), f"{name} to clear")
        assert_keeps({**last[name]["alarm"], "state": "cleared"}, cleared["alarm"])

    publish(mosquitto, [quake("net:inside", just_now(), latitude=45.0, longitude=10.0, magnitude=3.5)], "agency")
    console.until(lambda: "event:net:inside" in console.sounded)
    events = {name: alarm for name, alarm in console.alarms.items() if alarm.kind == "event"}
    assert {name: (one.state, one.priority, one.acknowledged_by) for name, one in events.items()} == {
        "event:eew:w2": ("cancelled", "high", None),
        "event:eew:w3": ("active", "critical", None),
        "event:eew:w4": ("active", "critical", "ann"),
        "event:net:inside": ("active", "high", None),
    }
    assert events["event:net:inside"].rule == "drawn region"
    assert not set(console.sounded) & set(last)
    assert [(shelf.reason, shelf.hidden) for shelf in console.shelves] == [("余震", 1)]
    [region] = [one for one in console.updates if hasattr(one, "corners")]
    assert (region.corners, region.magnitude, region.who) == (((9, 44), (11, 44), (11, 46), (9, 46)), 3, "ann")

    assert cli("alarms", "acknowledge", "event:eew:w2", "--operator", "bo", "--store", store_path)[0] == 0
    signed = wait_until(lambda: posted("event:eew:w2", "acknowledged"), "the acknowledgement")
    signature = {"acknowledged_by": "bo", "acknowledged_time": signed["time"]}
    expected = {"version": 1, "who": "bo", "sounds": False, "alarm": {**last["event:eew:w2"]["alarm"], **signature}}
    assert_keeps(expected, signed)
    assert [body for _, _, body in webhook.posts if body["time"] <= steps[-1]["time"]] == [], "none is sent again"
    assert list(lost(store_path, before)) in ([], ["SELECT name, last_received FROM feeds"])
