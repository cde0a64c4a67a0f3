import resource
import time
from dataclasses import replace

from feeds.delivery import Health
from monitor.alarms.journal import Journal
from monitor.alarms.records import Acknowledge, AlarmChange, ShelfChange, Shelve
from monitor.alarms.wire import to_fields
from monitor.config import Config
from monitor.ingest.history import history
from monitor.ingest.messages import CaughtUp, Refused, Replay, Watch
from monitor.store.curation import Merge, Pin, Split, Undo
from monitor.store.event import Change
from monitor.store.selection import Circle
from tests.support.alarms import SITES, AlarmHarness, just_now, steps
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.stores import T0, Display, publish, quake, receive, saved

X, Y = ("a", "x", False), ("b", "y", False)


def configured(store_path, *feeds, **alarms):
    return Config(store={"path": store_path}, sites=SITES, feed=[{"source": url} for url in feeds], alarms=alarms)


def test_a_display_commands_and_a_restart_and_a_replay_show_it_again(log, store_path, mosquitto, webhook):
    config = configured(store_path, mosquitto.url("quakes"), output=[{"url": webhook.url}], feed_grace_s=600)
    webhook.open.clear()
    log.import_([quake("file:later", just_now() + 500, magnitude=1.0)], time.time)
    with ForkedIngest(Watch(config, 3600)) as process:
        display = Display(process)
        display.until(lambda: display.seen(CaughtUp) and any(one.state == "up" for one in display.seen(Health)))
        publish(mosquitto, [quake("a:x", just_now() - 60, magnitude=7.0), quake("b:y", just_now(), 500)])
        raised = display.next(AlarmChange)
        assert (raised.sounds, raised.alarm.event_key) == (True, 2), "though the webhook hangs"
        display.until(lambda: len(display.seen(Change)) == 3)

        process.send(Acknowledge(raised.alarm.id, "ann"))
        assert display.next(AlarmChange).alarm.acknowledged_by == "ann"
        process.send(Shelve(4.5, Circle(100, 30, 50), 600, "swarm", "bo"))
        assert display.next(ShelfChange).who == "bo"
        for command in Acknowledge("event:none", "ann"), Undo("ann"), Merge((), "ann"):
            process.send(command)
            assert display.next(Refused).command == command
        for command, records in (Merge((X, Y), "ann"), 2), (Split((Y,), "ann"), 1), (Undo("ann"), 2):
            process.send(command)
            assert len(display.next(AlarmChange).alarm.records) == records
        process.send(Pin(X, "ann"))
        assert display.next(Change).event.reason == "pinned by ann"
        wait_until(lambda: webhook.posts, "the webhook")
    assert [one.kind for one in log.actions()] == ["merge", "split", "undo", "pin"]
    logged, posted = display.seen(AlarmChange | ShelfChange), len(webhook.posts)

    with ForkedIngest(Watch(config, 3600)) as process:
        display = Display(process)
        display.next(CaughtUp)
        again = display.seen(AlarmChange | ShelfChange)
        assert list(map(to_fields, again)) == list(map(to_fields, [replace(raised, sounds=False), *logged[1:]]))
        [key] = {one.alarm.event_key for one in display.seen(AlarmChange)}
        assert [one.event.preferred.event_id for one in display.seen(Change) if one.key == key] == ["x"]
        wait_until(lambda: len(webhook.posts) > posted, "the step that the webhook had not taken")
    posted = len(webhook.posts)
    with ForkedIngest(Replay(config)) as process:
        display = Display(process)
        display.next(CaughtUp)
        process.send(Undo("ann"))
        assert "replay" in display.next(Refused).text
    assert steps(display.seen(AlarmChange | ShelfChange)) == steps(logged)
    [key] = {one.alarm.event_key for one in display.seen(AlarmChange)}
    assert (key, display.seen(Change)[0].key, display.seen(Change)[0].event.preferred.event_id) == (1, 1, "x")
    assert [one.state for one in display.seen(Health)][:3] == ["connecting", "up", "down"]
    assert len(webhook.posts) == posted, "a replay reaches no output"
    sent = {body["id"] for *_, body in webhook.posts if "alarm" in body}  # The shelf has a queue of its own.
    assert len(sent) == 1, "the restart sent the same step of the alarm, and nothing past it"


def test_a_replay_of_files_has_the_alarms_that_they_would_raise(tmp_path):
    path = saved(tmp_path / "quakes.jsonl", quake("a:x", magnitude=7.0), quake("a:y", 4000, 500))
    logged = [(one.time - T0, getattr(one, "what", "event")) for one in history(Replay(Config(sites=SITES), (path,)))]
    assert logged == [(0, "event"), (0, "raised"), (1800, "cleared"), (4000, "event")]


def test_a_full_disk_is_an_alarm_that_is_logged_once_there_is_room(log, store_path, mosquitto):
    with ForkedIngest(Watch(configured(store_path, mosquitto.url("quakes"), feed_grace_s=600), 0)) as process:
        display = Display(process)
        wait_until(lambda: [one.state for one in Journal(log).healths()] == ["connecting", "up"], "the feed")
        roomy = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))
        publish(mosquitto, [quake("a:x", just_now(), magnitude=7.0)])
        assert display.next(AlarmChange).alarm.id == "event:a:x"
        failure = display.next(AlarmChange)
        assert (failure.alarm.id, failure.alarm.priority, failure.sounds) == ("fault:store", "critical", True)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, roomy)
        display.until(lambda: len(display.seen(AlarmChange)) == 3)
    assert Journal(log).recall() == display.seen(AlarmChange)
    assert sorted(steps(display.seen(AlarmChange))) == ["cleared", "raised!", "raised!"]


def test_after_a_long_stop_what_was_open_clears_and_what_was_missed_is_silent(log, store_path):
    harness = AlarmHarness()
    harness.add_report(quake("a:old", magnitude=7.0))
    harness.machine.apply_update(Health("gone", "down", T0), harness.now)
    harness.wait(60)
    Journal(log).exchange(harness.history)
    receive(log, quake("a:missed", just_now() - 600, magnitude=7.0), at=time.time() - 590)
    with ForkedIngest(Watch(configured(store_path), 3600)) as process:
        display = Display(process)
        display.until(lambda: len(display.seen(AlarmChange)) == 5)
    assert [(one.alarm.id, one.what, one.sounds) for one in display.seen(AlarmChange)[2:]] == [
        ("feed:gone", "cleared", False),
        ("event:a:old", "cleared", False),
        ("event:a:missed", "raised", False),
    ]


def test_an_event_that_the_rules_fail_on_is_an_alarm_and_the_next_is_judged():
    harness = AlarmHarness()
    harness.add_report(quake("a:odd", magnitude="seven"))
    harness.add_report(quake("a:x", 60, magnitude=7.0))
    assert [(one.alarm.id, one.sounds) for one in harness.history] == [("fault:rules", True), ("event:a:x", True)]
