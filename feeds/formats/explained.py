"""This module reads a file for --explain, and adds to its readers' account what came of the reading."""

import re
from collections.abc import Callable

from feeds.errors import QuakeshadeError
from feeds.formats import times, values
from feeds.formats.explanation import Explanation
from feeds.formats.source import Records
from feeds.report import Rejected, Report

_VALUE = re.compile(r"'[^']*'|-?\d+\.\d+")


def records(read: Callable[[], Records], show: Callable[[str], None]) -> Records:
    """Yield the records, and `show` how they were read when they end or the file is refused."""

    def lazily() -> Records:
        yield from read()

    account, tally = Explanation(), _Tally()
    try:
        for record in account.listening_to(lazily()):
            if isinstance(record, Rejected):
                account.count("skipped", _VALUE.sub("...", record.reason), record.line)
            else:
                tally.add(record)
            yield record
    except QuakeshadeError as error:
        account.tell("refused", str(error))
        raise
    finally:
        tally.tell(account)
        show("\n".join(account.lines()))


class _Tally:
    """A tally keeps the first report and the range of each figure, by which a wrong column or unit shows."""

    def __init__(self) -> None:
        self._first: Report | None = None
        self._count = 0
        self._ranges: dict[str, tuple[float, float, int]] = {}

    def add(self, report: Report) -> None:
        self._first = self._first or report
        self._count += 1
        for name, value in _figures(report).items():
            low, high, count = self._ranges.get(name, (value, value, 0))
            self._ranges[name] = min(low, value), max(high, value), count + 1

    def tell(self, account: Explanation) -> None:
        account.tell("read", f"{self._count:,} {'record' if self._count == 1 else 'records'}")
        if not (first := self._first):
            return
        figures = (f"{name} {_shown(name, value)}" for name, value in _figures(first).items())
        account.tell("first", ", ".join([f"id {values.quoted(first.event_id)}", *figures]))
        for name in ("time", "latitude", "longitude", "depth", "magnitude"):
            low, high, count = self._ranges.get(name, (0, 0, 0))
            span = [f"{_shown(name, low)} to {_shown(name, high)}"] if count else []
            unknown = [f"unknown in {self._count - count:,}"] if count < self._count else []
            account.tell(f"{name}s", "; ".join(span + unknown))


def _figures(report: Report) -> dict[str, float]:
    figures = {
        "time": report.origin_time,
        "latitude": report.latitude,
        "longitude": report.longitude,
        "depth": report.depth_km,
        "magnitude": report.magnitude,
    }
    return {name: value for name, value in figures.items() if value is not None}


def _shown(name: str, value: float) -> str:
    return times.iso(value) if name == "time" else f"{value:.7g}{' km' * (name == 'depth')}"
