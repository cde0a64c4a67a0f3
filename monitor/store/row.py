"""A Report as a row of the `reports` table.

What catalogues usually say has columns, which are quick to write and easy to query. A report that says more (a serial
number, a cancellation, contours) is also kept whole.
"""

import json
from dataclasses import fields
from operator import attrgetter
from typing import Any

from feeds.formats import native
from feeds.report import Report
from monitor.store.frozen import quick_maker

Row = tuple[Any, ...]

_PLAIN = (
    *("catalog", "event_id", "origin_time", "latitude", "longitude", "depth_km", "magnitude"),
    *("magnitude_type", "place", "event_type", "agency", "updated_time"),
)
_ALL = (*_PLAIN, "reviewed", "aliases")
COLUMNS = ", ".join((*_ALL, "whole"))

_plain = attrgetter(*_PLAIN)
_others = attrgetter(*(field.name for field in fields(Report) if field.name not in _ALL))
_NOTHING_MORE = _others(Report(catalog="", event_id=""))
_report = quick_maker(Report, _ALL)
_quoted = json.encoder.encode_basestring_ascii


def fits_columns(report: Report) -> bool:
    return _others(report) == _NOTHING_MORE


def to_row(report: Report) -> Row:
    return (
        *_plain(report),
        int(report.reviewed),
        f"[{','.join(map(_quoted, report.aliases))}]" if report.aliases else "",
        "" if fits_columns(report) else native.encode(report).decode(),
    )


def from_row(row: Row) -> Report:
    if whole := row[-1]:
        return native.decode(whole.encode())
    return _report(*row[:-3], bool(row[-3]), tuple(json.loads(row[-2])) if row[-2] else ())


def is_plain(row: Row) -> bool:
    """Tell whether the columns say it all, so that the report is no warning, cancellation or tsunami message."""
    return not row[-1]
