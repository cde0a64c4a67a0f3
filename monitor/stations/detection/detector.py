"""Turns packets into early warnings: when to report an earthquake, revise it, close it or cancel it."""

import math
from dataclasses import dataclass, replace

from feeds.formats.times import from_count
from feeds.identity import apart_km
from feeds.inventory import Channel
from feeds.report import OWN_AGENCY, OWN_CATALOG, Report
from feeds.waveforms import Packet
from monitor.stations.detection.associator import Associator
from monitor.stations.detection.earthquake import Earthquake
from monitor.stations.detection.sensors import FULL_SCALE_COUNTS, Arrival, Sites

LEAST_MAGNITUDE = 3.5
LATEST_S, EARLIEST_S = 30.0, 10.0
"""A packet that ends longer ago than the first is backlog, and one further ahead than the second has a bad clock."""
REVISED_EVERY_S = 1.0
FOLLOWED_S = 60.0
"""The report is final this long after the earthquake was found."""
SAME_S, SAME_KM = 8.0, 50.0
"""A second earthquake this close to the first is taken for the same rupture, and the larger of them is reported."""


@dataclass(eq=False, slots=True)
class _Warning:
    """A warning is the series of reports about one rupture."""

    earthquakes: list[Earthquake]
    closes: float
    examined: float = -math.inf
    last: Report | None = None


class Detector:
    """A Detector takes each packet with the time at which it came, and returns the reports that it gives rise to."""

    def __init__(self) -> None:
        self._sites = Sites()
        self._associator = Associator(self._sites)
        self._warnings: list[_Warning] = []
        self._advanced = -math.inf

    def add(self, packet: Packet, channel: Channel, now: float) -> list[Report]:
        """Take a packet of this channel. Only vertical channels with a gain and a sound clock are used."""
        trusted = not (packet.calibration or packet.clock_doubtful) and -EARLIEST_S <= now - packet.end <= LATEST_S
        if channel.vertical and channel.gain and trusted:
            site, picker = self._sites.of(channel)
            cm_per_count = 100 / channel.gain
            for pick in picker.add(packet.start, packet.rate_hz, packet.samples * cm_per_count):
                if earthquake := self._associator.add(Arrival(site, pick, FULL_SCALE_COUNTS * cm_per_count)):
                    self._follow(earthquake, now)
        return self.advance(now)

    def advance(self, now: float) -> list[Report]:
        """Return the reports that are due. Call this about once a second, so that warnings close when packets stop."""
        if abs(now - self._advanced) >= REVISED_EVERY_S:
            self._advanced = now
            self._associator.forget(now)
        reports: list[Report] = []
        for warning in list(self._warnings):
            # The first report goes as soon as there is a magnitude.
            if abs(now - warning.examined) >= (REVISED_EVERY_S if warning.last else REVISED_EVERY_S / 10):
                warning.examined = now
                reports += filter(None, [self._examine(warning, now)])
        return reports

    def _follow(self, earthquake: Earthquake, now: float) -> None:
        for warning in self._warnings:
            first = warning.earthquakes[0]
            if abs(first.origin_time - earthquake.origin_time) < SAME_S and first.distance_km(earthquake) < SAME_KM:
                warning.earthquakes.append(earthquake)
                warning.examined = -math.inf
                return
        self._warnings.append(_Warning([earthquake], now + FOLLOWED_S))

    def _examine(self, warning: _Warning, now: float) -> Report | None:
        for earthquake in list(warning.earthquakes):
            earthquake.update()
            if earthquake.is_refuted():
                warning.earthquakes.remove(earthquake)
                self._associator.drop(earthquake)
        last, final = warning.last, now >= warning.closes or not warning.earthquakes
        if final:
            self._warnings.remove(warning)
        serial = (last.serial or 0) + 1 if last else 1
        if not warning.earthquakes:
            return last and replace(last, serial=serial, updated_time=now, cancelled=True)
        largest = max(warning.earthquakes, key=lambda one: one.magnitude or 0)
        if largest.magnitude is None or (last is None and largest.magnitude < LEAST_MAGNITUDE):
            return None
        report = Report(
            catalog=OWN_CATALOG,
            event_id=last.event_id if last else _name(largest),
            origin_time=round(largest.origin_time, 2),
            latitude=round(largest.latitude, 3),
            longitude=round(largest.longitude, 3),
            depth_km=largest.depth_km,
            magnitude=round(largest.magnitude, 1),
            magnitude_type="Mpd",
            agency=OWN_AGENCY,
            serial=serial,
            updated_time=now,
            warning=True,
            final=final,
        )
        if last and not final and not _differs(report, last):
            return None
        warning.last = report
        return report


def _name(earthquake: Earthquake) -> str:
    """Name an earthquake after its time and its first station, so that playing the records again gives that name."""
    first = min(earthquake.fitting, key=lambda one: one.pick.time)
    return f"{from_count(first.pick.time, in_seconds=True):%Y%m%dT%H%M%S}-{first.site.station}"


def _differs(one: Report, other: Report) -> bool:
    return (one.magnitude, one.depth_km) != (other.magnitude, other.depth_km) or apart_km(one, other) >= 2
