from feeds.delivery import Health
from monitor.alarms.records import AlarmChange
from monitor.alarms.region import AlarmRegion
from monitor.config import Config
from monitor.ingest.messages import CaughtUp, Refused, Watch
from tests.support.alarms import SITES, just_now
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.stores import Display, publish, quake

REGION = AlarmRegion(((99, 39), (101, 39), (101, 41), (99, 41)), 3.0, "ann")


def test_a_drawn_region_is_logged_survives_a_restart_and_raises_an_alarm(log, store_path, mosquitto):
    job = Watch(Config(store={"path": store_path}, sites=SITES, feed=[{"source": mosquitto.url("quakes")}]), 3600)
    with ForkedIngest(job) as process:
        display = Display(process)
        display.until(lambda: display.seen(CaughtUp))
        process.send(AlarmRegion(((0, 0), (1, 1), (1, 0), (0, 1)), 3.0, "ann"))
        assert "do not cross" in display.next(Refused).text
        process.send(REGION)
        wait_until(lambda: AlarmRegion.read(log) == REGION, "the log")

    with ForkedIngest(job) as process:
        display = Display(process)
        display.until(lambda: display.seen(CaughtUp) and any(one.state == "up" for one in display.seen(Health)))
        assert display.seen(AlarmRegion) == [REGION]
        events = {"outside": (1400, 3.5), "small": (1050, 2.9), "inside": (1170, 3.0)}
        publish(
            mosquitto, [quake(f"net:{name}", just_now(), km, magnitude=size) for name, (km, size) in events.items()]
        )
        raised = display.next(AlarmChange)
        assert (raised.alarm.id, raised.alarm.rule, raised.sounds) == ("event:net:inside", "drawn region", True)
        process.send(AlarmRegion(who="ann"))
        wait_until(lambda: not AlarmRegion.read(log).corners, "the log")
