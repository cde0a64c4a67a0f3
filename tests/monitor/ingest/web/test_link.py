import asyncio
import os
import signal
import subprocess
from contextlib import closing
from dataclasses import replace

from feeds.delivery import Health
from monitor.alarms.records import Alarm, AlarmChange
from monitor.clock import WallClock
from monitor.config import Config
from monitor.ingest.messages import CaughtUp
from monitor.ingest.web import link
from monitor.ingest.web.recap import Recap
from monitor.store.event import Change
from monitor.store.logbook import Closing
from tests.support.mosquitto import free_port
from tests.support.situations import Night, sites, warning
from tests.support.stores import T0
from tests.support.watching import until

DAY_S = 86400


async def test_a_process_that_hangs_is_replaced_under_an_alarm(monkeypatch):
    processes, failures, start = [], [], subprocess.Popen

    def noting(*arguments, **keywords):
        processes.append(start(*arguments, **keywords))
        return processes[-1]

    monkeypatch.setattr(subprocess, "Popen", noting)
    monkeypatch.setattr(link, "STEADY_S", 0)
    with closing(link.WebLink(Config(web={"listen": free_port()}), WallClock())) as web:
        running = asyncio.create_task(web.run(failures.append))
        try:
            await until(lambda: failures)
            os.kill(processes[0].pid, signal.SIGSTOP)
            monkeypatch.setattr(link, "HUNG_S", 1)
            await until(lambda: len(processes) == 2)
        finally:
            running.cancel()
            await asyncio.wait([running])
    assert failures[-1] == "The page for phones is down, and is being started again (it hung)"
    assert [one.returncode for one in processes] == [-signal.SIGKILL] * 2


def test_the_recap_keeps_what_still_holds_and_nothing_else():
    def step(name, what, time=0, **fields):
        alarm = Alarm(id=name, kind="feed", priority="high", rule="", text="", raised=0, announced=0, **fields)
        return AlarmChange(time, alarm, what)

    now = 30 * DAY_S
    blind, recent = step("feed:blind", "raised"), step("event:recent", "cleared", now, state="cleared", event_key=2)
    down = Health("blind", "down", 10)
    kept = [down, blind, Change(time=now - 2 * DAY_S, key=2, event=None), recent, CaughtUp()]
    over = [Health("blind", "up", 0), step("feed:over", "raised"), step("feed:over", "cleared", state="cleared")]
    over += [Change(time=now - 2 * DAY_S, key=1, event=None), replace(down, rejects=3)]
    recap = Recap(DAY_S)
    for update in over + kept:
        recap.add(update)
    list(recap.forget(now))
    assert recap.updates() == kept


def test_the_recap_keeps_an_incidents_earthquake_until_it_is_closed():
    night, recap = Night(sites=sites(Near=10)), Recap(DAY_S)
    night.receive(warning("a", 0, 0, 6.8), 5)
    recap.add(change := night.at(6).history.changes[-1])
    [opening] = night.timeline.logbook.entries
    for entry in opening, Closing(time=T0 + 9, earthquakes=(opening.earthquake,)):
        recap.add(entry)
        list(recap.forget(T0 + 100 * DAY_S))
        assert (change in recap.updates()) == (entry is opening)
