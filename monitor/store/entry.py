"""What the log holds: reports as they were received, and what operators did."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

from feeds.report import Report

Arrival = Literal["live", "backfill", "import"]


class Entry(NamedTuple):
    seq: int
    """Its place in the order of receipt."""
    received: float
    arrival: Arrival
    report: Report
    key: int
    """An event takes the lowest key among its entries. This is `seq`, unless a replay tells them in another order."""


@dataclass(frozen=True, slots=True)
class Action:
    number: int
    time: float
    who: str
    kind: str
    details: dict[str, Any]


def steps(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Each live report makes a change of its own. Others that came at one moment are taken together."""
    for _, step in groupby(entries, lambda entry: (entry.received, entry.arrival == "live" and entry.seq)):
        yield list(step)
