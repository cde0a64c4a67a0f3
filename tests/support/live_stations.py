"""A live watch on stations that a loopback SeedLink server brings."""

import os
import struct
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from feeds.waveforms import Decoder
from monitor.config import Config
from monitor.ingest.messages import Watch
from monitor.stations.summary import Summary
from tests.support.forked import ForkedIngest
from tests.support.ground_motion import PAIR, counts_of
from tests.support.miniseed import records, station_xml
from tests.support.network import Console


def records_of(motions, ago_s):
    """Give {station: motion}, which began so long ago, as records in the order of their ends."""
    start, decoder = round(time.time() - ago_s), Decoder()
    made = (
        record
        for name, motion in motions.items()
        for letter, counts in zip("ZNE", counts_of(motion), strict=True)
        for record in records(name, f"HN{letter}", start, counts)
    )
    return sorted(made, key=lambda record: decoder.decode(record).end)


def restamped(record, start):
    """Change only the time of a big-endian miniSEED 2 record."""
    moment = datetime.fromtimestamp(start, UTC)
    clock = moment.hour, moment.minute, moment.second, moment.microsecond // 100
    return record[:20] + struct.pack(">HHBBBxH", moment.year, moment.timetuple().tm_yday, *clock) + record[30:]


def waveform_processes(parent):
    """List the waveform processes that this one has started."""
    children = (
        int(pid) for path in Path(f"/proc/{parent}/task").glob("*/children") for pid in path.read_text().split()
    )
    return [pid for pid in children if b"waveforms.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_running(pid):
    try:
        os.kill(pid, 0)
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class StationConsole(Console):
    @property
    def summary(self):
        return next(iter(self.seen(Summary)[-1:]), None)


@pytest.fixture
def watch_stations(tmp_path, stack):
    """Start the ingest process of a display, with a site beside the made-up stations unless it is told otherwise."""

    def start(*feeds, site=(10.1, 45.1), name="room", **stations):
        (inventory := tmp_path / "stations.xml").write_text(station_xml(PAIR))
        config = Config(
            store={"path": tmp_path / f"{name}.sqlite"},
            feed=[{"source": url, "name": f"feed{at}"} for at, url in enumerate(feeds)],
            sites={"places": [{"name": "Plant", "longitude": site[0], "latitude": site[1]}]},
            stations={"inventory": str(inventory), **stations},
            alarms={"sound": False, "feed_grace_s": 600},
        )
        started = StationConsole(stack.enter_context(ForkedIngest(Watch(config, 86400))))
        started.config = config
        return started

    return start
