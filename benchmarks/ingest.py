"""How fast reports get into the store, beside ObsPy and a bare MQTT subscriber.

    python -m benchmarks.ingest [text] [quakeml] [mqtt] [million] [replay]

Each side is a whole process, start-up included, and the two sides run back to back.
"""

import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from paho.mqtt.publish import multiple

from feeds.formats.native import encode
from feeds.report import Report
from monitor.config import Config
from monitor.ingest.messages import CaughtUp, Replay
from monitor.ingest.process import IngestProcess
from monitor.store.event import Change
from monitor.store.log import Log
from tests.support.command import QUAKESHADE
from tests.support.mosquitto import Mosquitto

TEXT_HEADER = (
    "#EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|MagType|Magnitude|MagAuthor"
    "|EventLocationName\n"
)
TEXT_LINE = "{id}|{time}|{latitude}|{longitude}|{depth}|us|us|us|{id}|mb|{magnitude}|us|{depth} km N of Somewhere\n"
QUAKEML_HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">
<eventParameters publicID="smi:bench/all">
"""
QUAKEML_EVENT = """<event publicID="smi:bench/event/{id}"><type>earthquake</type>
<preferredOriginID>smi:bench/origin/{id}</preferredOriginID>
<preferredMagnitudeID>smi:bench/magnitude/{id}</preferredMagnitudeID>
<description><type>region name</type><text>{depth} km N of Somewhere</text></description>
<origin publicID="smi:bench/origin/{id}"><time><value>{time}Z</value></time>
<latitude><value>{latitude}</value></latitude><longitude><value>{longitude}</value></longitude>
<depth><value>{depth}e3</value></depth></origin>
<magnitude publicID="smi:bench/magnitude/{id}"><mag><value>{magnitude}</value></mag><type>mb</type></magnitude>
</event>
"""
BARE_SUBSCRIBER = """
import asyncio, sys, aiomqtt
async def main(port, count):
    async with aiomqtt.Client("127.0.0.1", port, identifier="bare", clean_session=False) as client:
        await client.subscribe("quakes", qos=1)
        if count:
            async for _ in client.messages:
                if not (count := count - 1):
                    return
asyncio.run(main(*map(int, sys.argv[1:])))
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.2f} s wall {self.cpu_s:6.2f} s CPU {self.peak_mb:5.0f} MB"


def measure(*arguments: object, until: Callable[[], object] | None = None) -> Cost:
    """Run a process to its end, or until a condition holds."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if until:
        while not until():
            assert process.poll() is None, arguments
            time.sleep(0.02)
        process.terminate()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(title: str, ours: Cost, rival: str, theirs: Cost) -> None:
    wall, cpu = theirs.wall_s / ours.wall_s, theirs.cpu_s / ours.cpu_s
    print(f"{title}\n  {'quakeshade':12}{ours}\n  {rival:12}{theirs}\n  {wall:.2f} times the rate, {cpu:.2f} by CPU")


def quakes(count: int) -> Iterator[dict[str, object]]:
    """Neither times nor identifiers are in order, which is the worst for an index."""
    dice = random.Random(1)
    for _ in range(count):
        yield {
            "id": f"us{dice.getrandbits(60):015x}",
            "time": f"{datetime.fromtimestamp(dice.uniform(0, 1.7e9), UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3],
            "latitude": round(dice.uniform(-60, 60), 4),
            "longitude": round(dice.uniform(-180, 180), 4),
            "depth": round(dice.uniform(0, 99), 1),
            "magnitude": round(2 + min(dice.expovariate(2.3), 7), 1),
        }


def catalog(path: Path, count: int) -> Path:
    xml = path.suffix == ".xml"
    with path.open("w") as file:
        file.write(QUAKEML_HEADER if xml else TEXT_HEADER)
        file.writelines(map((QUAKEML_EVENT if xml else TEXT_LINE).format_map, quakes(count)))
        file.write("</eventParameters></q:quakeml>\n" if xml else "")
    return path


def imported(path: Path, count: int) -> Cost:
    cost = measure(*QUAKESHADE, "import", catalog(path, count), "--store", path.with_suffix(".sqlite"))
    with Log(path.with_suffix(".sqlite")) as log:
        assert log.last_seq == count
    return cost


def against_obspy(path: Path, count: int, format_: str) -> None:
    ours = imported(path, count)
    script = f"import obspy; assert len(obspy.read_events({str(path)!r}, format={format_!r})) == {count}"
    compare(f"{count:,} events of {format_}", ours, "obspy", measure(sys.executable, "-c", script))


def serve(broker: Mosquitto, store: Path, count: int) -> Cost:
    """Until it has stored this many more reports."""
    with Log(store, create=True) as log:
        goal = log.last_seq + count
        feed = broker.url("quakes")
        return measure(*QUAKESHADE, "serve", "--feed", feed, "--store", store, until=lambda: log.last_seq >= goal)


def send(broker: Mosquitto, numbers: range, retain: bool = False) -> None:
    origin = {"latitude": 30.0, "longitude": 100.0, "depth_km": 10.0, "magnitude": 4.0}
    reports = (Report(catalog="net", event_id=f"e{number}", origin_time=1e9 + number, **origin) for number in numbers)
    multiple([("quakes", encode(report), 1, retain) for report in reports], "127.0.0.1", broker.port)


def mqtt(folder: Path, broker: Mosquitto, count: int = 30_000) -> None:
    """Each drains the same backlog from its own persistent session."""
    bare = sys.executable, "-c", BARE_SUBSCRIBER, broker.port
    measure(*bare, 0)
    send(broker, range(1), retain=True)
    serve(broker, folder / "mqtt.sqlite", 1)
    send(broker, range(1, count + 1))
    ours = serve(broker, folder / "mqtt.sqlite", count)
    compare(f"{count:,} MQTT messages at QoS 1", ours, "aiomqtt", measure(*bare, count))


def million(folder: Path, broker: Mosquitto) -> None:
    small, large = imported(folder / "small.txt", 100_000), imported(folder / "large.txt", 1_000_000)
    share = f"{10 * small.wall_s / large.wall_s:.2f} of the rate, {10 * small.cpu_s / large.cpu_s:.2f} by CPU"
    print(f"Importing FDSN text\n  100,000     {small}\n  1,000,000   {large}\n  {share}")
    print(f"  the store takes {(folder / 'large.sqlite').stat().st_size / 1e6:.0f} MB")
    send(broker, range(1), retain=True)
    print(f"serve, from its start to its first stored report\n  empty store {serve(broker, folder / 'new.sqlite', 1)}")
    print(f"  1,000,000   {serve(broker, folder / 'large.sqlite', 1)}")
    events = *QUAKESHADE, "events", "--store", folder / "large.sqlite", "--format", "csv"
    print(f"events, of 1,000,000\n  one month   {measure(*events, '--start', '2020-01-01', '--end', '2020-02-01')}")
    print(f"  M5 or more  {measure(*events, '--min-magnitude', 5)}\n  all         {(every := measure(*events))}")
    print(f"  {every.wall_s / large.wall_s:.2f} times their import, {every.cpu_s / large.cpu_s:.2f} by CPU")


def replay(folder: Path, count: int = 100_000) -> None:
    job = Replay(Config(), (catalog(folder / "replay.txt", count),))
    started, cpu_started, updates = time.perf_counter(), time.process_time(), []
    with IngestProcess(job) as process:
        while updates[-1:] != [CaughtUp()]:
            assert process.wait(120)
            updates += process.poll(1000)
        wall_s, cpu_s = time.perf_counter() - started, time.process_time() - cpu_started
    assert sum(isinstance(update, Change) for update in updates) == count
    print(f"A replay of {count:,} events reaches the display in {wall_s:.2f} s, and costs it {cpu_s:.2f} s of CPU")


def main() -> None:
    logging.getLogger("paho").setLevel(logging.CRITICAL)  # It logs an error at its own clean disconnection.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        broker = Mosquitto(folder)
        parts = {
            "text": lambda: against_obspy(folder / "text.txt", 50_000, "EVENTTXT"),
            "quakeml": lambda: against_obspy(folder / "quakeml.xml", 10_000, "QUAKEML"),
            "mqtt": lambda: mqtt(folder, broker),
            "million": lambda: million(folder, broker),
            "replay": lambda: replay(folder),
        }
        broker.start()
        try:
            for part in sys.argv[1:] or parts:
                parts[part]()
        finally:
            broker.stop()


if __name__ == "__main__":
    main()
