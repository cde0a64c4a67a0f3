"""Drills and replays reach no group and no command, though the same configuration sends a real alarm to both."""

import json
import sys
import time

from feeds.delivery import Health
from monitor.alarms.records import AlarmChange, OutputTest
from monitor.clock import WallClock
from monitor.config import Config
from monitor.drill.scenario import Scenario
from monitor.ingest.messages import CaughtUp, Replay, Watch
from monitor.ui.console import Console
from tests.support.alarms import SITES, just_now
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.stores import Display, publish, quake, saved


def test_only_the_real_alarm_reaches_a_group_and_a_command(tmp_path, store_path, mosquitto, ntfy):
    siren = {"command": [sys.executable, "-IS", "-c", "print(input(), file=open('rung', 'a'))"], "folder": tmp_path}
    group = {"name": "all", "addresses": ntfy.address("all")}
    alarms = {"sound": False, "feed_grace_s": 600, "output": [siren], "group": [group]}
    config = Config(store={"path": store_path}, sites=SITES, feed=[{"source": mosquitto.url("quakes")}], alarms=alarms)

    fresh = saved(tmp_path / "quakes.jsonl", quake("file:x", just_now(), magnitude=7.1))
    with ForkedIngest(Replay(config, (fresh,))) as process:
        display = Display(process)
        display.next(CaughtUp)
        assert display.seen(AlarmChange)[0].what == "raised"

    with ForkedIngest(Watch(config, 3600)) as process:
        display, skipped_s = Display(process), 0
        display.until(lambda: display.seen(CaughtUp) and any(one.state == "up" for one in display.seen(Health)))
        console = Console(config, process, WallClock(), lambda: time.monotonic() + skipped_s)
        console.begin_drill(Scenario(earthquake=[{"longitude": 100, "latitude": 30.2, "magnitude": 7.2}]))
        skipped_s = 20
        console.poll()
        assert console.sounded.priority == "critical"
        console.acknowledge(console.sounded)
        console.send(OutputTest("ann"))
        console.poll()
        publish(mosquitto, [quake("real:y", just_now(), magnitude=7.3)])
        wait_until(lambda: ntfy.tries and (tmp_path / "rung").exists() and (tmp_path / "rung").read_text(), "both")

    assert ["M7.3" in one.title for one in ntfy.tries] == [True]
    assert {json.loads(line)["alarm"]["id"] for line in (tmp_path / "rung").read_text().splitlines()} == {
        "event:real:y"
    }
