"""Which records describe the same earthquake.

Two records are *linked* by an operator's merge, by a shared identifier, or by closeness. Links are taken strongest
first, and each joins two groups unless that would undo a split or, for closeness, put two records of one catalogue
together. Strength never depends on the order of receipt, so neither do the groups.
"""

import math
from collections.abc import Collection, Iterator
from typing import Any

from feeds.formats.values import is_row_number
from feeds.report import Report
from monitor.store.orders import Orders
from monitor.store.record import Record, RecordId

CLOSE_S, CLOSE_KM = 16.0, 100.0
"""The windows of the USGS's Product Distribution Layer indexer."""
PLAUSIBLE_S, PLAUSIBLE_KM = 300.0, 1000.0
"""Beyond these, an identifier found in two catalogues is a coincidence."""
MINUTE_S = 60.0
EARTH_RADIUS_KM = 6371.0

_BY_ORDER, _BY_NAME, _BY_CLOSENESS = range(3)

Strength = tuple[float, ...]
"""Lower is stronger."""
Group = frozenset[Record]


def distance_km(longitude: float, latitude: float, to_longitude: float, to_latitude: float) -> float:
    """Along a great circle of the mean sphere."""
    north, east = math.radians(to_latitude - latitude), math.radians(to_longitude - longitude)
    narrowing = math.cos(math.radians(latitude)) * math.cos(math.radians(to_latitude))
    return (
        2
        * EARTH_RADIUS_KM
        * math.asin(min(1, math.sqrt(math.sin(north / 2) ** 2 + narrowing * math.sin(east / 2) ** 2)))
    )


def _latest(report: Any) -> float:
    """A time that is cut to the minute stands for the whole of that minute."""
    return report.origin_time + MINUTE_S if report.to_the_minute else report.origin_time


def _separation(one: Any, other: Any) -> tuple[float, float]:
    """Seconds and kilometres between two reports that have origins."""
    return (
        max(one.origin_time - _latest(other), other.origin_time - _latest(one), 0),
        distance_km(one.longitude, one.latitude, other.longitude, other.latitude),
    )


def _plausible(one: Report, other: Report) -> bool:
    if one.catalog == other.catalog or one.origin_time is None or other.origin_time is None:
        return True
    return abs(one.origin_time - other.origin_time) <= PLAUSIBLE_S and _separation(one, other)[1] <= PLAUSIBLE_KM


def closeness(one: Report, other: Report) -> Strength | None:
    """None if two reports that have origins are not close."""
    seconds, km = _separation(one, other)
    if seconds > CLOSE_S or km > CLOSE_KM:
        return None
    size = math.inf if one.magnitude is None or other.magnitude is None else abs(one.magnitude - other.magnitude)
    # A catalogue's deleted duplicate must not take the place of the record that it kept.
    return _BY_CLOSENESS, one.cancelled + other.cancelled, math.hypot(seconds / CLOSE_S, km / CLOSE_KM), size


class Links:
    """Records, indexed so as to find each one's links. Take a record out before changing it."""

    def __init__(self, orders: Orders) -> None:
        self.orders = orders
        self.records: dict[RecordId, Record] = {}
        self._by_name: dict[str, list[Record]] = {}
        self._by_slot: dict[int, dict[str, list[Record]]] = {}

    def add(self, record: Record) -> None:
        self.records[record.id] = record
        for shelf in self._shelves(record):
            shelf.append(record)

    def remove(self, record: Record) -> None:
        del self.records[record.id]
        for shelf in self._shelves(record):
            shelf.remove(record)

    def of(self, record: Record) -> Iterator[tuple[Strength, Record]]:
        report = record.report
        if record.id in self.orders.together:
            for partner, number in self.orders.together[record.id].items():
                if partner in self.records:
                    yield (_BY_ORDER, -number), self.records[partner]
        for name in record.names:
            if len(namesakes := self._by_name[name]) > 1 and not is_row_number(name):
                for other in namesakes:
                    if other is not record and other.report.test == report.test and _plausible(report, other.report):
                        yield (_BY_NAME, 0), other
        if report.origin_time is None:
            return
        slots = _slots(report)
        for catalogs in filter(None, map(self._by_slot.get, range(slots.start - 1, slots.stop + 1))):
            for catalog, others in catalogs.items():
                if catalog != report.catalog:
                    for other in others:
                        if other.report.test == report.test and (strength := closeness(report, other.report)):
                            yield strength, other

    def _shelves(self, record: Record) -> list[list[Record]]:
        report = record.report
        shelves = [self._by_name.setdefault(name, []) for name in record.names]
        if report.origin_time is not None:
            shelves += [self._by_slot.setdefault(slot, {}).setdefault(report.catalog, []) for slot in _slots(report)]
        return shelves


def _slots(report: Any) -> range:
    first = int(report.origin_time // CLOSE_S)
    return range(first, (int(_latest(report) // CLOSE_S) if report.to_the_minute else first) + 1)


def associate(records: Collection[Record], orders: Orders) -> set[Group]:
    links = Links(orders)
    pairs = []
    for record in sorted(records, key=lambda record: record.id):
        links.add(record)
        pairs += [(strength, other.id, record.id) for strength, other in links.of(record)]
    groups = {record.id: frozenset([record]) for record in records}
    for strength, first, second in sorted(pairs):
        one, other = groups[first], groups[second]
        if one is not other and _may_join(one, other, strength, orders):
            joined = one | other
            groups.update((record.id, joined) for record in joined)
    return set(groups.values())


def _may_join(one: Group, other: Group, strength: Strength, orders: Orders) -> bool:
    catalogs = {record.report.catalog for record in one}
    if strength[0] == _BY_CLOSENESS and any(record.report.catalog in catalogs for record in other):
        return False
    merge_number = -strength[1] if strength[0] == _BY_ORDER else 0
    splits = [orders.apart[record.id] for record in one if record.id in orders.apart]
    return not any(split.get(record.id, 0) > merge_number for split in splits for record in other)
