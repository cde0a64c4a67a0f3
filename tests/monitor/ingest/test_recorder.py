import resource

import pytest

from feeds.delivery import Delivery, Health
from feeds.errors import QuakeshadeError
from monitor.clock import WallClock
from monitor.config import Config
from monitor.heap import trim_heap
from monitor.ingest.messages import Failure, Watch
from monitor.ingest.service import open_feeds, open_watch_store
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.memory import resident_mb
from tests.support.stores import T0, Display, publish, quake


@pytest.mark.parametrize("then", ["space is freed", "it is started again"])
def test_a_full_disk_is_a_visible_fault_and_acknowledges_nothing(log, store_path, mosquitto, then):
    job = Watch(Config(store={"path": store_path}, feed=[{"source": mosquitto.url("quakes")}]), 0)
    with ForkedIngest(job) as process:
        display = Display(process)
        display.until(lambda: any(health.state == "up" for health in display.seen(Health)))
        roomy = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))
        publish(mosquitto, [quake(f"a:e{number}", 60 * number) for number in range(50)])
        failure = display.next(Failure)
        assert (str(store_path) in failure.text, "space" in failure.text, failure.fatal, log.last_seq) == (
            True,
            True,
            False,
            0,
        )
        if then == "space is freed":
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, roomy)
            assert display.next(Failure) == Failure("")
    with ForkedIngest(job):
        wait_until(lambda: log.last_seq == 50, "every report")


def test_old_messages_go_and_their_reports_stay(log, store_path):
    log.receive([Delivery("feed", b"old", (quake("a:x"),))], T0)
    log.receive([Delivery("feed", b"new", (quake("a:y"),))], WallClock().now() - 86400)
    with ForkedIngest(Watch(Config(store={"path": store_path, "keep_messages_days": 2}), 0)):
        wait_until(lambda: log.payload(1) is None, "the old message to go")
    assert (log.payload(2), log.last_seq) == (b"new", 2)


def test_a_watch_does_not_keep_in_memory_what_it_has_written(store_path):
    with open_watch_store(store_path, create=True) as log:
        trim_heap()
        before = resident_mb()
        for number in range(50):
            log.receive([Delivery("feed", bytes(1000_000), (quake(f"a:e{number}"),))], T0)
        trim_heap()
        assert (len(log.payload(50)), resident_mb() < before + 20) == (1000_000, True)


def test_a_watch_does_not_keep_a_statement_for_every_size_of_batch(store_path):
    with open_watch_store(store_path, create=True) as log:
        trim_heap()
        before = resident_mb()
        for size in range(100, 0, -1):
            log.receive([Delivery("feed", b"", tuple(quake(f"a:e{size}-{at}") for at in range(size)))], T0)
        trim_heap()
        assert (log.last_seq, resident_mb() < before + 6) == (5050, True)


def test_a_feed_given_twice_runs_once_and_two_cannot_share_a_name(log):
    one, other = ({"source": f"mqtt://127.0.0.1/{topic}", "name": "hub"} for topic in "ab")
    assert len(open_feeds(Config(feed=[one, one]).feed, log.client_id)) == 1
    with pytest.raises(QuakeshadeError, match="two feeds have this name"):
        open_feeds(Config(feed=[one, other]).feed, log.client_id)
