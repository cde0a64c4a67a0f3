import sqlite3
import time
from contextlib import closing

from monitor.config import Config
from monitor.config.store import StoreSection
from monitor.ingest.messages import CaughtUp, Refused, Watch
from monitor.store.attachments import steps_for
from monitor.store.event import Change
from monitor.store.evidence_log import EvidenceLog
from tests.support.command import wait_until
from tests.support.evidence import attach, held, remove
from tests.support.forked import ForkedIngest
from tests.support.stores import T0, Display, quake, receive


def test_a_watch_applies_evidence_before_it_is_logged_and_has_it_again_after_a_restart(log, store_path):
    now, job = time.time(), Watch(Config(store=StoreSection(path=store_path)), history_s=3600)
    recent, old = quake("a:recent", now - T0 - 600), quake("a:old", now - T0 - 30 * 86400)
    receive(log, old, at=old.origin_time)
    receive(log, recent, at=recent.origin_time)
    with ForkedIngest(job) as process:
        display = Display(process)
        display.next(CaughtUp)
        with closing(sqlite3.connect(store_path)) as other:
            other.execute("BEGIN IMMEDIATE")
            for command, expected in [
                (attach(recent, "x", 5), [("x", 5)]),
                (attach(recent, "y", 6, fetched=True), [("x", 5), ("y", 6)]),
                (remove(recent, "y"), [("x", 5)]),
            ]:
                process.send(command)
                assert held(display.next(Change).event) == expected
            assert EvidenceLog(log).last_number == 0
        wait_until(lambda: EvidenceLog(log).last_number == 3, "the evidence to be logged")
        process.send(remove(recent, "y"))
        assert "no such evidence" in display.next(Refused).text

        EvidenceLog(log).append(steps_for(attach(old, "z", 7), [], time.time()), time.time())
        change = display.next(Change)
        assert (change.event.preferred, held(change.event), change.backfill) == (old, [("z", 7)], True)
        assert len(display.seen(Change)) == 5

    with ForkedIngest(job) as process:
        process.send(attach(recent, "y", 6, fetched=True))
        display = Display(process)
        display.next(CaughtUp)
        process.send(attach(recent, "w", 4))
        display.next(Change)
    assert [(one.event.preferred.event_id, held(one.event), one.time > now) for one in display.seen(Change)] == [
        ("old", [], False),
        ("recent", [], False),
        ("recent", [("x", 5)], True),
        ("old", [("z", 7)], True),
        ("recent", [("x", 5), ("w", 4)], True),
    ]
