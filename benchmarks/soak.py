"""A hub and three consoles, one of them drawing, through a month of aftershocks and a series of mishaps.

    python -m benchmarks.soak [CATALOGUE] [--minutes 20] [--keep FOLDER]

The month after the catalogue's largest event is squeezed into the run, each origin time moved to the moment at which it
is sent. Quakeshade's own processes are killed only in the first half, so that a leak shows in the second.
It needs Linux, Mosquitto and Xvfb. The status is 1 if anything was lost, differs, crashed or kept growing.
"""

import argparse
import itertools
import logging
import random
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.soak_parts import Cable, Member
from feeds.files import read_catalog
from feeds.formats import MAX_MESSAGE_BYTES
from feeds.formats.options import ReadOptions
from feeds.report import Report
from monitor import data
from monitor.alarms.journal import Journal
from monitor.alarms.records import AlarmChange
from monitor.drill.warning import simulated_warning
from monitor.store.log import Log
from tests.support.command import quakeshade, wait_until
from tests.support.mosquitto import Mosquitto
from tests.support.network import known
from tests.support.screen import x_server
from tests.support.stores import publish

MONTH_S = 30 * 86400
WARNED_MAGNITUDE = 5.0
MISHAP_S = 12.0
GROWTH = {"memory, MB": 1.05, "open files": 1.2, "threads": 1.5, "GL objects": 1.1}
"""How far the last quarter's median may lie above the third's."""
CONFIG = 'feed = [{{ name = "in", source = "{}" }}]\nalarms.sound = false\ndisplay.history_hours = 0.1\n'


def month(path: Path, start: float, seconds: float) -> list[tuple[float, Report]]:
    reports = [report for report in read_catalog(path, ReadOptions()) if report.origin_time is not None]
    zero = max(reports, key=lambda report: report.magnitude or 0).origin_time
    timed = []
    for report in reports:
        if 0 <= report.origin_time - zero <= MONTH_S:
            moment = start + (report.origin_time - zero) * seconds / MONTH_S
            moved = replace(report, origin_time=moment)
            timed.append((moment, moved))
            if (report.magnitude or 0) >= WARNED_MAGNITUDE:
                timed += [(warning.updated_time, warning) for warning in simulated_warning(moved)]
    return sorted(timed, key=lambda pair: pair[0])


def play(agency: Mosquitto, timed: list[tuple[float, Report]]) -> None:
    for _, second in itertools.groupby(timed, lambda pair: int(pair[0] * 4)):
        moments, reports = zip(*second, strict=True)
        time.sleep(max(0, moments[-1] - time.time()))
        publish(agency, reports)


Mishap = tuple[str, Callable[[], object], Callable[[], object]]
"""Its name, how it begins and how it ends."""


def mishaps(
    agency: Mosquitto, broker: Mosquitto, inlet: Cable, members: list[Member], early: Callable[[], bool]
) -> Iterator[Mishap]:
    dice, (hub, _, *headless) = random.Random(9), members

    def junk() -> None:
        rubbish = [b"{", b"<q:quakeml", b"[" * 100_000, b'{"quakeshade":1,"latitude":999}', dice.randbytes(5000)]
        publish(agency, [*rubbish, bytes(MAX_MESSAGE_BYTES + 1)])
        for kind in "reports", "hubs", "actions":
            publish(broker, [*rubbish, bytes(6 << 20)], f"out/v1/{kind}/junk")

    def crash_broker() -> None:
        broker.send_signal(signal.SIGKILL)
        broker.stop()

    def cable(cable: Cable, state: str) -> Mishap:
        return f"connection {state}", partial(setattr, cable, "state", state), partial(setattr, cable, "state", "whole")

    for turn in itertools.count():
        one, other, console = members[turn % 4], members[(turn + 2) % 4], headless[turn % 2]
        if early():
            yield "hub killed", hub.stop, hub.start
        yield "broker killed", crash_broker, broker.start
        if early():
            yield "console killed", console.stop, console.start
        yield cable(other.cable, "cut")
        yield "clock stepped", partial(one.step_clock, dice.choice([-3600, 3600])), partial(one.step_clock, 0)
        yield cable(dice.choice([inlet, one.cable]), "stalled")
        yield "malformed and oversized messages", junk, lambda: None
        yield "acknowledgement", partial(acknowledge, console), lambda: None


def acknowledge(console: Member) -> None:
    assert quakeshade("alarms", "acknowledge", "--all", "--store", console.store).returncode == 0


def watch(members: list[Member], start: float, stop: threading.Event) -> None:
    while not stop.wait(5):
        for member in members:
            member.sample(time.time() - start)


def stored(member: Member) -> set[Report]:
    with Log(member.store) as log:
        return {entry.report for entry in log.entries()}


def earthquake_alarms(member: Member) -> list[AlarmChange]:
    with Log(member.store) as log:
        return [one for one in Journal(log).recall() if isinstance(one, AlarmChange) and one.alarm.kind == "event"]


def judge(members: list[Member], sent: set[Report], seconds: float) -> Iterator[str]:
    """Prints the figures, and yields each failure."""
    events = {member: known(member.store) for member in members}
    for member in members:
        have, alarms = stored(member), earthquake_alarms(member)
        waiting = sum(alarm.unacknowledged for alarm in {one.alarm.id: one.alarm for one in alarms}.values())
        print(f"\n{member.name}: {len(have)} reports, {len(events[member])} events, ", end="")
        print(f"{sum(one.sounds for one in alarms)} soundings, {waiting} unacknowledged")
        if have != sent:
            yield f"{member.name} lacks {len(sent - have)} reports and has {len(have - sent)} too many"
        if events[member] != events[members[0]]:
            yield f"{member.name} has other events than the hub"
        if any(word in member.log.read_text() for word in ("Traceback", "unexpected", "failed", "not logged")):
            yield f"{member.name} logged a failure"
        for name in member.samples[-1][1]:
            quarters = [
                statistics.median([one[name] for at, one in member.samples if at * 4 // seconds == n and name in one])
                for n in range(4)
            ]
            print(f"  {name:12}", *(f"{median:7.0f}" for median in quarters), " (medians of the four quarters)")
            if quarters[3] > quarters[2] * GROWTH[name]:
                yield f"{member.name}: {name} grew from {quarters[2]:.0f} to {quarters[3]:.0f}"


def soak(catalogue: Path, seconds: float, folder: Path, stack: ExitStack) -> list[str]:
    agency, broker = (Mosquitto(Path(tempfile.mkdtemp(dir=folder))) for _ in range(2))
    broker.settings["autosave_interval"] = 30
    for server in agency, broker:
        server.start()
        stack.callback(server.stop)
    inlet, *cables = Cable(agency.port), *(Cable(broker.port) for _ in range(4))
    first = month(catalogue, 0, 1)[0][1]
    drawing = "live", "--size", "640x400", f"--camera={first.longitude},{first.latitude},400"
    configs = [CONFIG.format(url) for url in (inlet.url("quakes"), *(cable.url("out") for cable in cables[1:]))]
    members = [
        Member(folder, "hub", cables[0], configs[0], "serve", "--publish", cables[0].url("out")),
        Member(folder, "drawing", cables[1], configs[1], *drawing, DISPLAY=stack.enter_context(x_server((640, 400)))),
        Member(folder, "second", cables[2], configs[2], "serve"),
        Member(folder, "third", cables[3], configs[3], "serve"),
    ]
    for member in members:
        stack.callback(member.stop)
    wait_until(lambda: all("in: connected" in member.log.read_text() for member in members), "everyone to connect")

    start, stop, done = time.time(), threading.Event(), Counter[str]()
    timed = month(catalogue, start, seconds)
    threading.Thread(target=watch, args=(members, start, stop), daemon=True).start()
    (player := threading.Thread(target=play, args=(agency, timed), daemon=True)).start()
    for name, begin, end in mishaps(agency, broker, inlet, members, lambda: time.time() < start + 0.45 * seconds):
        if time.time() > start + seconds:
            break
        print(f"{time.time() - start:5.0f} s  {name}", file=sys.stderr)
        done[name] += 1
        begin()
        time.sleep(MISHAP_S)
        end()
        time.sleep(MISHAP_S / 2)
    player.join()
    stop.set()

    sent = {report for _, report in timed}
    with suppress(AssertionError):
        wait_until(lambda: time.sleep(2) or all(stored(member) >= sent for member in members), "the last reports")
    acknowledge(members[-1])
    time.sleep(2 * MISHAP_S)
    failures = [f"{one.name} had died" for one in members if one.process.poll() is not None]
    failures += [f"{one.name} did not stop cleanly" for one in members if one.stop(signal.SIGTERM)]
    print(f"{len(sent)} reports in {seconds / 60:g} minutes;", ", ".join(f"{name}: {n}" for name, n in done.items()))
    return [*failures, *judge(members, sent, seconds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("catalogue", nargs="?", type=Path, default=data.path("demo_tohoku.csv"))
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--keep", type=Path, help="a new folder, in which the stores and logs stay")
    given = parser.parse_args()
    logging.getLogger("paho").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        folder = given.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()), "soak")
        folder.mkdir()
        failures = soak(given.catalogue, 60 * given.minutes, folder.resolve(), stack)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
