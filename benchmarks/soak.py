"""A hub and three consoles, one of them drawing, through a month of aftershocks and a series of mishaps.

    python -m benchmarks.soak [CATALOGUE] [--minutes 30] [--keep FOLDER]

The month after the catalogue's largest event is squeezed into the run, each origin time moved to the moment at which it
is sent. The hub also measures stations, serves the page and notifies a phone. Quakeshade's own processes are killed
only in the first half, so that a leak shows in the second. It needs Linux, Mosquitto and Xvfb. The status is 1 if an
injected warning was missed, late or doubled at any output, or if anything was lost, differs, crashed or kept growing.
"""

import argparse
import gc
import logging
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.growth import growth
from benchmarks.soak_load import Readers, Stations, month, play
from benchmarks.soak_mishaps import Mishap, mishaps
from benchmarks.soak_parts import Cable, Member
from benchmarks.soak_promise import PHONES_S, Outage, Warnings, outputs_of
from feeds.report import Report
from monitor import data
from monitor.pacing import share_interpreter
from monitor.store.log import Log
from tests.promise.parts.rig import Rig
from tests.promise.parts.sites import SITES, Site
from tests.support.command import wait_until
from tests.support.mosquitto import free_port
from tests.support.network import known
from tests.support.notifications import NtfyServer
from tests.support.screen import x_server
from tests.support.web import ask

MISHAP_S, RECOVERY_S, SAMPLE_S = 12.0, 60.0, 5.0
"""A mishap lasts for the first. Warnings must get through again, and its alarm must sound, within the second."""
FAR_DEG = 25


def comes_true(condition: Callable[[], object]) -> bool:
    with suppress(AssertionError):
        return bool(wait_until(lambda: condition() or time.sleep(0.2), "", RECOVERY_S))
    return False


def undergo(mishap: Mishap, warnings: Warnings) -> Iterator[str]:
    """Let a mishap come and go, wait for the watch to recover, and yield each failure."""
    warnings.mishaps.append((start := time.perf_counter(), mishap.name))
    with mishap.lasting:
        time.sleep(MISHAP_S)
    mended = time.perf_counter()
    if cut := [
        one for one in warnings.outputs if one.member in mishap.cuts_off or (mishap.closes_page and one.name == "page")
    ]:
        if not comes_true(lambda: warnings.get_through(cut, mended)):
            yield f"{mishap.name}: no warning got through for {RECOVERY_S:g} s afterwards"
        warnings.outages.append(Outage(cut, start, time.perf_counter(), mishap.killed))

    def has_sounded(member: Member) -> bool:
        steps = (step for step in member.hook.taken if step.sounds and step.arrived > start)
        return any(step.alarm["id"].startswith(mishap.alarm) for step in steps)

    for member in mishap.sounds_at:
        if not comes_true(lambda member=member: has_sounded(member)):
            yield f"{mishap.name}: {mishap.alarm} did not sound at {member.name}"
    time.sleep(MISHAP_S / 2)


def watch(members: list[Member], stop: threading.Event) -> None:
    while not stop.wait(SAMPLE_S):
        for member in members:
            member.sample()


def stored(member: Member) -> Counter[Report]:
    with Log(member.store) as log:
        return Counter(entry.report for entry in log.entries())


def judge(members: list[Member], sent: set[Report]) -> Iterator[str]:
    """Print the figures, and yield each failure."""
    events = {member: known(member.store) for member in members}
    due = Counter(sent | {one for one in stored(members[0]) if one.is_observed_shaking})
    for member in members:
        have = stored(member)
        print(f"\n{member.name}: {have.total()} reports, {len(events[member])} events")
        if have != due:
            yield f"{member.name} lacks {(due - have).total()} reports and has {(have - due).total()} too many"
        if events[member] != events[members[0]]:
            yield f"{member.name} has other events than the hub"
        if any(word in member.log.read_text() for word in ("Traceback", "unexpected", "failed", "not logged")):
            yield f"{member.name} logged a failure"
        yield from (f"{member.name}: {failure}" for failure in growth(member.samples))


def soak(catalogue: Path, seconds: float, rig: Rig) -> list[str]:
    first = month(catalogue, 0, 1)[0][1]
    shaken = Site("Mainshock", first.longitude, first.latitude)
    apart = (
        max(abs((one.longitude - shaken.longitude + 180) % 360 - 180), abs(one.latitude - shaken.latitude))
        for one in SITES
    )
    with_stations, *far = [site for site, degrees in zip(SITES, apart, strict=True) if degrees > FAR_DEG]
    agency, broker, ntfy = rig.topic(), rig.broker(autosave_interval=30), rig.enter_context(NtfyServer())
    inlet, readers = Cable(agency.broker.port), Readers(port := free_port())
    stations = Stations(with_stations, inventory := rig.folder("stations") / "stations.xml")

    def member(name: str, *command: str, cable: Cable | None = None, **settings: object) -> Member:
        cable = cable or Cable(broker.port)
        usual = {
            "feeds": [{"name": "in", "source": cable.url("out")}],
            "sites": [shaken, with_stations, *far],
            "feed_grace_s": 5,
        }
        made = Member(name, cable, [*command], rig.folder(name), hook=rig.receiver(), **usual | settings)
        with made.config.open("a") as config:
            config.write("display = { history_hours = 0.1, keep_awake = false }\n")
        rig.callback(made.kill)
        return made.start()

    outlet = Cable(broker.port)
    members = [
        member(
            *("hub", "serve", "--publish", outlet.url("out"), "--web", str(port), "--inventory", str(inventory)),
            cable=outlet,
            feeds=[{"name": "in", "source": inlet.url("quakes")}, {"name": "stations", "source": stations.server.url}],
            group=[{"name": "phones", "priority": "critical", "addresses": [ntfy.address("phones")]}],
        ),
        member(
            "drawing", "live", "--size", "640x400", environment={"DISPLAY": rig.enter_context(x_server((640, 400)))}
        ),
        member("second", "serve"),
        member("third", "serve"),
    ]
    wait_until(
        lambda: all(one.log.exists() and "in: connected" in one.log.read_text() for one in members),
        "everyone to connect",
    )
    wait_until(lambda: stations.server.streaming, "the stations")
    wait_until(lambda: ask(port, "/api/v1/situation").status == 200, "the page")
    members[1].wait_for_window()
    members[1].draw_at_low_priority()

    start, stop, done, failures = time.time(), threading.Event(), Counter[str](), list[str]()
    timed, warnings = month(catalogue, start, seconds), Warnings(agency, far, outputs_of(members, ntfy, readers))
    pool, over = rig.enter_context(ThreadPoolExecutor(5)), threading.Event()
    rig.callback(lambda: (stop.set(), over.set()))
    sending = [
        pool.submit(play, agency, timed, over),
        pool.submit(warnings.run, stop),
        pool.submit(watch, members, stop),
    ]
    lasting = [pool.submit(stations.run, over), pool.submit(readers.run, over)]
    for mishap in mishaps(agency.broker, broker, inlet, stations, members, lambda: time.time() < start + 0.4 * seconds):
        if time.time() > start + seconds:
            break
        print(f"{time.time() - start:5.0f} s  {mishap.name}, after {len(warnings.sent)} warnings", file=sys.stderr)
        done[mishap.name] += 1
        failures += undergo(mishap, warnings)
    stop.set()
    for work in sending:
        work.result()

    sent = {report for _, report in timed} | {*warnings.sent, *warnings.cancellations}
    time.sleep(PHONES_S)
    comes_true(lambda: time.sleep(2) or all(stored(member).keys() >= sent for member in members))
    over.set()
    for work in lasting:
        work.result()
    failures += [f"{one.name} had died" for one in members if one.process.poll() is not None]
    failures += [f"{one.name} did not stop cleanly" for one in members if one.stop()]
    failures += ["nobody could read the page"] * (len(+readers.counts) < 3)
    counts = done + readers.counts + Counter({"records of waveforms": len(stations.server.ring)})
    print(f"{len(sent)} reports in {seconds / 60:g} minutes;", ", ".join(f"{name}: {n}" for name, n in counts.items()))
    return [*failures, *warnings.judge(), *judge(members, sent)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("catalogue", nargs="?", type=Path, default=data.path("demo_tohoku.csv"))
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--keep", type=Path, help="a new folder, in which the stores and logs stay")
    given = parser.parse_args()
    logging.getLogger("paho").setLevel(logging.CRITICAL)
    share_interpreter()  # The cables and the webhooks are threads of this process, and must not wait for the others.
    gc.set_threshold(*gc.get_threshold()[:2], 10**9)  # Nor for a search of all that it has recorded for garbage.
    with ExitStack() as stack:
        folder = given.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()), "soak")
        folder.mkdir()
        failures = soak(given.catalogue, 60 * given.minutes, stack.enter_context(Rig(folder.resolve())))
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
