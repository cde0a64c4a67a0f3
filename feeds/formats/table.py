"""This reader serves text and workbooks alike. It settles what a table leaves unsaid, and reads its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC
from itertools import islice

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import times, values
from feeds.formats.columns import Column, identify, known_layout, normalised
from feeds.formats.delimited import Line, Row
from feeds.formats.header import Table, is_header, names_in_order
from feeds.formats.layout import HHMMSS, Layout
from feeds.formats.source import MALFORMED, RawInput, Records, rejected
from feeds.report import Rejected, Report

_SAMPLE_ROWS = 200
_SUSPECT_SHARE, _SUSPECT_ROWS = 0.2, 10
_IDS_REMEMBERED = 200_000


def read(tables: Iterable[Table], source: RawInput) -> Records:
    """Yield the records of one input's tables, of which a workbook can have several."""
    checks = _RowChecks(source)
    for table in tables:
        yield from _read(table, source, checks)
    checks.note_placeholders()


def _read(table: Table, source: RawInput, checks: "_RowChecks") -> Records:
    layout, zone_is_assumed = _choose_layout(table, source)
    width, catalog = len(table.headers), source.catalog
    padding = [""] * (width + 1)
    for row in table.rows():
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if not any(cells):
            continue
        try:
            if table.has_header and len(cells) > width and "".join(cells[width:]).strip():
                raise ValueError(f"it has more values than the {width} columns of the header")
            report = layout.read(cells[:width] + padding[min(len(cells), width) :], catalog)
        except MALFORMED as error:
            if is_header(cells, source):
                _refuse_other_columns(row, layout, source)
            elif normalised("".join(cells)):
                yield rejected(error, line)
            continue
        if zone_is_assumed and layout.met_zoneless_time:
            zone_is_assumed, zone = False, (known_layout(table.headers) or (None, None))[1]
            taken = f"{zone}, as is usual for this layout" if zone else UTC
            source.note(f"its times state no zone and were read as {taken}; give --timezone if they are in another")
        yield checks.check(report, line)


def _refuse_other_columns(header: Row, layout: Layout, source: RawInput) -> None:
    """Raise if a repeated header, as of a joined file or in another language, has its columns in another order."""
    line, cells = header
    again = identify(cells, source.options.columns)
    if any(again[role][0].index != layout.columns[role][0].index for role in again.keys() & layout.columns.keys()):
        raise QuakeshadeError(f"line {line} starts a table with its columns in another order; save the two apart")


class _RowChecks:
    """This finds what only shows over many rows: a value that is a placeholder, or an id that does not identify."""

    def __init__(self, source: RawInput) -> None:
        self._source = source
        self._rows = 0
        self._suspects: Counter[tuple[str, float]] = Counter()
        self._times: dict[str, float] = {}
        self._reused = False

    def check(self, report: Report, line: int) -> Report:
        self._rows += 1
        if report.depth_km == -1:
            self._suspects["depth", -1] += 1
        if report.magnitude in (-1, 0):
            self._suspects["magnitude", report.magnitude or 0] += 1
        time = report.origin_time
        if time is None or report.catalog != self._source.catalog:
            return report
        remember = self._times.setdefault if self._rows <= _IDS_REMEMBERED else self._times.get
        if (first := remember(report.event_id, time)) == time or values.may_revise(report.event_id, time - first):
            return report
        if not self._reused:
            self._reused = True
            self._source.note(
                f"line {line} reuses the id {values.quoted(report.event_id)} at another time; "
                "such rows were kept as other events"
            )
        return replace(report, event_id=f"{report.event_id}@{times.iso(time)}")

    def note_placeholders(self) -> None:
        for (role, value), count in self._suspects.items():
            if count >= max(_SUSPECT_ROWS, _SUSPECT_SHARE * self._rows):
                self._source.note(
                    f"{role} is exactly {value:g} in {count:,} of {self._rows:,} rows; "
                    f"if that stands for unknown, give --unknown {role}={value:g}"
                )


def _choose_layout(table: Table, source: RawInput) -> tuple[Layout, bool]:
    """Return the layout, and whether its zone is assumed. Raise if the table is ambiguous or wrong throughout."""
    options = source.options
    columns = identify(table.headers, options.columns)
    time_columns = [found[0] for role in ("date", "time") if (found := columns.get(role))]
    stated = next((column.zone for column in time_columns if column.zone), None)
    if table.separator == "|" and normalised(table.headers[0]) == "eventid":
        stated = stated or UTC  # FDSN text
    given = times.read_zone(options.timezone) if options.timezone else None
    sample = [row for row in islice(table.rows(), _SAMPLE_ROWS) if not isinstance(row, Rejected)]
    order = _date_order(time_columns[0], sample, table) if time_columns else None
    layout = Layout(columns, stated or given or (known_layout(table.headers) or (None, UTC))[1], order, options.unknown)
    if "time" in columns:
        clocks = (HHMMSS.fullmatch(cell.strip()) for _, cell in _cells(columns["time"][0], sample))
        layout.clock_digits = 6 * any(len(clock[1]) > 4 for clock in clocks if clock)

    if table.has_header and names_in_order(source):
        source.note("it has a header, so --columns was not applied; to rename a column, give --columns HEADER=NAME")
    for name, _ in options.unknown:
        if not layout.called(name):
            source.note(f"it has no column {values.quoted(name)} for --unknown")
    for role in ("depth", "magnitude"):
        if role not in columns and table.has_header:
            source.note(f"no {role} column was recognised; if it has one, give --columns HEADER={role}")
    if "depth" in columns and not any(columns["depth"][0] in layout.called(name) for name, _ in options.unknown):
        _refuse_other_depths(columns["depth"][0], sample, table)
    return layout, not (stated or given)


def _cells(column: Column, rows: Iterator[Row | Rejected] | list[Row]) -> Iterator[Line]:
    for row in rows:
        if not isinstance(row, Rejected) and column.index < len(row[1]):
            yield row[0], row[1][column.index]


def _rename(column: Column, name: str, table: Table) -> str:
    """Spell out the option that gives this column another name."""
    if not table.has_header:
        names = (name if index == column.index else header for index, header in enumerate(table.headers))
        return f"--columns '{','.join(names)}'"
    header = column.header if re.fullmatch(r"[\w/]+", column.header) else normalised(column.header)
    return f"--columns {header}={name}"


def _date_order(column: Column, sample: list[Row], table: Table) -> times.DateOrder:
    """Find whether the day or the month comes first, from the first date in the table that can be only one."""
    if column.date_order or not any(times.year_comes_last(cell) for _, cell in _cells(column, sample)):
        return column.date_order
    ambiguity = None
    for line, cell in _cells(column, table.rows()):
        if order := times.date_order(cell):
            return order
        if ambiguity is None and times.year_comes_last(cell) and len(set(map(int, re.findall(r"\d+", cell)[:2]))) == 2:
            ambiguity = f"line {line}: in {values.quoted(cell)} either the day or the month could come first"
    if ambiguity:
        day_first, month_first = (_rename(column, f"{column.role}_{order}", table) for order in ("dmy", "mdy"))
        raise OptionNeeded(f"{ambiguity}; give {day_first} or {month_first}")
    return None


def _refuse_other_depths(column: Column, sample: list[Row], table: Table) -> None:
    """Raise if the depths are in metres or count upwards. Skipping the impossible ones would misread the rest."""
    depths = [(line, cell) for line, cell in _cells(column, sample) if not values.is_blank(cell)]
    impossible = [(line, cell) for line, cell in depths if _is_impossible_depth(cell)]
    if column.in_metres or column.qualifier == "negative" or len(impossible) < 2:
        return
    line, cell = impossible[0]
    cause = f"line {line}: a depth of {values.quoted(cell)} km is impossible"
    if "-" in cell and sum("-" in each for _, each in depths) > len(depths) / 2:
        flag = _rename(column, "depth_negative", table)
        raise OptionNeeded(f"{cause}, and most of the depths are negative; if they count upwards, give {flag}")
    if len(impossible) > len(depths) / 2:
        flag = _rename(column, "depth_m", table)
        raise OptionNeeded(f"{cause}, as are most of the depths; if they are metres, give {flag}")


def _is_impossible_depth(cell: str) -> bool:
    try:
        values.depth(cell)
    except ValueError:
        return bool(re.fullmatch(r"[-\d.,\s]+", cell))
    return False
