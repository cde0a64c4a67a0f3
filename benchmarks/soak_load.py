"""What goes on all through the soak: a month of aftershocks, a network of stations, and people who read the page."""

import contextlib
import http.client
import itertools
import json
import random
import socket
import threading
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from feeds.files import read_catalog
from feeds.formats.options import ReadOptions
from feeds.report import Report
from monitor.drill.warning import simulated_warning
from tests.promise.parts.senders import Topic
from tests.promise.parts.sites import Site
from tests.support.ground_motion import at_rest, counts_of, shaken
from tests.support.miniseed import records, station_xml
from tests.support.seedlink import SeedLinkServer
from tests.support.web import ask

MONTH_S = 30 * 86400
WARNED_MAGNITUDE = 5.0
STATIONS, RECORD_S, SHAKING_S = 49, 2, 8
READERS, STAY_S = 20, 30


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


def play(agency: Topic, timed: list[tuple[float, Report]], stop: threading.Event) -> None:
    for _, second in itertools.groupby(timed, lambda pair: int(pair[0] * 4)):
        moments, reports = zip(*second, strict=True)
        if stop.wait(moments[-1] - time.time()):
            return
        agency.send(*reports)


class Stations:
    """A SeedLink server whose stations stand round one site, and are at rest until they are shaken."""

    def __init__(self, site: Site, inventory: Path) -> None:
        self.site, self.server = site, SeedLinkServer()
        self._places = {
            f"XX.S{at}": (site.longitude + 0.1 * (at % 7 - 3), site.latitude + 0.1 * (at // 7 - 3))
            for at in range(STATIONS)
        }
        inventory.write_text(station_xml(self._places))
        self._shaking = {name: np.zeros((3, 0)) for name in self._places}
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def shake(self) -> None:
        bursts = (shaken(300, 0, SHAKING_S, seed=seed, lasting_s=SHAKING_S) for seed in itertools.count())
        self._shaking = dict(zip(self._places, bursts, strict=False))

    def run(self, stop: threading.Event) -> None:
        seeds, count = itertools.count(), 100 * RECORD_S
        for start in itertools.count(round(time.time()), RECORD_S):
            if stop.wait(start + RECORD_S - time.time()):
                return
            for name, burst in (shaking := self._shaking).items():
                motion = burst[:, :count] if burst.size else at_rest(RECORD_S, seed=next(seeds))
                shaking[name] = burst[:, count:]
                for letter, counts in zip("ZNE", counts_of(motion), strict=True):
                    self.server.put(*records(name, f"HN{letter}", start, counts))


class Readers:
    """These come and go at the hub's page. One in five never reads its stream, and one more asks for the JSON."""

    def __init__(self, port: int) -> None:
        self._port, self.counts = port, Counter[str]()
        self.shown: dict[str, float] = {}
        """This says when each event's id was first in the JSON."""

    def run(self, stop: threading.Event) -> None:
        for number in range(READERS):
            threading.Thread(target=self._follow, args=(number, stop), daemon=True).start()
        while not stop.wait(1):
            with contextlib.suppress(OSError, http.client.HTTPException):
                if (reply := ask(self._port, "/api/v1/situation")).status == 200:
                    self.counts["answers for the JSON"] += 1
                    for event in json.loads(reply.text)["events"]:
                        self.shown.setdefault(event["id"], time.perf_counter())

    def _follow(self, number: int, stop: threading.Event) -> None:
        dice, query = random.Random(number), f"?lang={('en', 'zh')[number % 2]}"
        while not stop.wait(dice.uniform(1, 5)):
            leaves = time.monotonic() + dice.uniform(0, 2 * STAY_S)
            with contextlib.suppress(OSError, http.client.HTTPException), socket.socket() as line:
                self.counts["pages"] += ask(self._port, f"/{query}").status == 200
                line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048 if number % 5 == 0 else 1 << 18)
                line.connect(("127.0.0.1", self._port))
                line.sendall(f"GET /stream{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                if number % 5 == 0:
                    stop.wait(2 * STAY_S)
                while time.monotonic() < leaves and (chunk := line.recv(1 << 18)):
                    self.counts["beats of the streams"] += chunk.count(b"event: beat")
