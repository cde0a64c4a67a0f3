"""The one table reader: finds the header, settles what the table leaves unsaid, and reads the rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from itertools import islice

from feeds.errors import QuakeshadeError
from feeds.formats import times, values
from feeds.formats.columns import Column, Columns, customary_zone, identify, missing, plain
from feeds.formats.delimited import BLANKS, MAX_COLUMNS, Line, Row, quoted_rows, split_line, unquoted_rows
from feeds.formats.headerless import fixed_order
from feeds.formats.layout import Layout
from feeds.formats.source import MALFORMED, Records, Source, rejected
from feeds.report import Rejected

HEADER_LINES = 200
"""How far down the header may be."""
_SEPARATORS = ("|", "\t", ";", ",", BLANKS)
_SAMPLE_ROWS = 200
_SUSPECT_SHARE, _SUSPECT_ROWS = 0.2, 10


@dataclass(frozen=True, slots=True)
class Table:
    headers: Sequence[str]
    rows: Callable[[], Iterator[Row | Rejected]]
    """The rows below the header, from the first, each time it is called."""
    has_header: bool = True
    separator: str = ""


def read_text(source: Source) -> Records:
    return read(find(source) or named_by_user(source), source)


def find(source: Source) -> Table | None:
    """The table in a text that has a header, or whose format fixes its columns."""
    data_lines = 0
    for number, line in islice(source.lines(), HEADER_LINES):
        for separator in _SEPARATORS:
            if separator in line and is_header(headers := split_line(line[:20_000], separator), source):
                return _text_table(source, headers, separator, number, quoted='"' in line)
        if data_lines < 5 and (format_ := fixed_order(line)) and not _names_in_order(source):
            return _text_table(source, format_.columns.split(), format_.separator, 0)
        data_lines += line.lstrip()[:1].isdigit()
    return None


def is_header(cells: Sequence[str], source: Source) -> bool:
    if not 3 <= len(cells) <= MAX_COLUMNS or sum(len(cell.split()) > 8 for cell in cells):
        return False
    columns = identify(cells, source.options.columns)
    # Prose above the table can mention a time, a latitude and a longitude; but it has figures or is mostly other words.
    return not missing(columns) and not any(re.fullmatch(r"\s*-?\d+\.\d+\W*", cell) for cell in cells)


def named_by_user(source: Source) -> Table:
    """A text with no header, under the names given by --columns."""
    lines = [line for _, line in islice(_uncommented(source.lines()), HEADER_LINES)]
    middle = lines[len(lines) // 2] if lines else ""
    separator = next((each for each in _SEPARATORS if middle.count(each) >= 2), BLANKS)
    names = column_names([split_line(line[:20_000], separator) for line in lines], source)
    return _text_table(source, names, separator, 0, quoted='"' in middle)


def column_names(rows: Sequence[Sequence[str]], source: Source) -> Sequence[str]:
    """The names from --columns; failing that, an error that says what to give."""
    if names := _names_in_order(source):
        if lacking := missing(identify(names)):
            raise QuakeshadeError(f"--columns names no {' or '.join(lacking)} column")
        return names
    for cells in rows:
        if len(found := identify(cells[:MAX_COLUMNS], source.options.columns)) >= 2 and (lacking := missing(found)):
            raise QuakeshadeError(
                f"no {' or '.join(lacking)} column was recognised among {values.quoted(','.join(cells))}; "
                f"name it with --columns HEADER={lacking[0]}"
            )
        if sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?", cell.strip())) for cell in cells) >= 2 < len(cells):
            date = "year,month,day,hour,minute,second" if re.fullmatch(r"\d{4}", cells[0]) else "time"
            raise QuakeshadeError(
                f"the table has no header that names its columns; give them in order for "
                f"{values.quoted(' '.join(cells))}, such as --columns {date},latitude,longitude,depth,magnitude"
            )
    start = values.quoted(source.head.strip()[:100])
    raise QuakeshadeError(f"not in a known earthquake format (see docs/formats.md); it starts {start}")


def _names_in_order(source: Source) -> Sequence[str]:
    return () if any("=" in name for name in source.options.columns) else source.options.columns


def _uncommented(lines: Iterator[Line], after: int = 0) -> Iterator[Line]:
    return (line for line in lines if line[0] > after and not line[1].startswith(("#", "```")))


def _text_table(
    source: Source, headers: Sequence[str], separator: str, header_line: int, quoted: bool = False
) -> Table:
    def rows() -> Iterator[Row | Rejected]:
        lines = _uncommented(source.lines(), header_line)
        if separator == BLANKS and quoted:
            return quoted_rows(((number, f"{line.strip()}\n") for number, line in lines), separator)
        if separator == BLANKS:
            return _rejoined(unquoted_rows(lines, separator), identify(headers, source.options.columns), len(headers))
        return (unquoted_rows if separator == "|" and not quoted else quoted_rows)(lines, separator)

    return Table(headers, rows, header_line > 0, separator)


def _rejoined(rows: Iterator[Row], columns: Columns, width: int) -> Iterator[Row]:
    """Where blanks separate the cells, they also cut a date from its time, and the words of a place at the end."""
    timed_by = columns.keys() & {"date", "time", "hour"}
    whole_time = columns[min(timed_by)][0].index if timed_by in ({"date"}, {"time"}) and "day" not in columns else None
    ends_in_place = any(column.index == width - 1 for column in columns.get("place", ()))
    for number, cells in rows:
        if whole_time is not None and len(cells) > whole_time + 1 and ":" in cells[whole_time + 1]:
            cells[whole_time : whole_time + 2] = [" ".join(cells[whole_time : whole_time + 2])]
        if ends_in_place and len(cells) > width:
            cells[width - 1 :] = [" ".join(cells[width - 1 :])]
        yield number, cells


def read(table: Table, source: Source) -> Records:
    layout, zone_is_assumed = _settle(table, source)
    width, catalog = len(table.headers), source.catalog
    padding = [""] * (width + 1)
    suspects: Counter[tuple[str, float]] = Counter()
    count = 0
    for row in table.rows():
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if table.has_header and len(cells) > width and "".join(cells[width:]).strip():
            yield Rejected(f"it has more values than the {width} columns of the header", line)
            continue
        cells = cells[:width]
        try:
            report = layout.read(cells + padding[len(cells) :], catalog)
        except MALFORMED as error:
            if (content := plain("".join(cells)[:20_000])) and content != plain("".join(table.headers)):
                yield rejected(error, line)
            continue
        count += 1
        if report.depth_km == -1:
            suspects["depth", -1] += 1
        if report.magnitude in (-1, 0):
            suspects["magnitude", report.magnitude or 0] += 1
        if zone_is_assumed and layout.met_zoneless_time:
            zone_is_assumed = False
            source.note(_zone_assumption(table))
        yield report
    for (role, value), times_met in suspects.items():
        if times_met >= max(_SUSPECT_ROWS, _SUSPECT_SHARE * count):
            source.note(
                f"{role} is exactly {value:g} in {times_met:,} of {count:,} rows; "
                f"if that stands for unknown, give --unknown {role}={value:g}"
            )


def _zone_assumption(table: Table) -> str:
    zone = customary_zone(table.headers)
    return (
        f"its times state no zone and were read as {zone or UTC}{', as is usual for this layout' if zone else ''}; "
        "give --timezone if they are in another"
    )


def _settle(table: Table, source: Source) -> tuple[Layout, bool]:
    """The layout, and whether its zone is an assumption. Raises where the table is ambiguous or faulty throughout."""
    options = source.options
    columns = identify(table.headers, options.columns)
    time_columns = [found[0] for role in ("date", "time") if (found := columns.get(role))]
    stated = next((column.zone for column in time_columns if column.zone), None)
    if table.separator == "|" and plain(table.headers[0]) == "eventid":
        stated = stated or UTC  # FDSN text
    given = times.read_zone(options.timezone) if options.timezone else None
    sample = [row for row in islice(table.rows(), _SAMPLE_ROWS) if not isinstance(row, Rejected)]
    order = _date_order(time_columns[0], sample, table) if time_columns else None
    layout = Layout(columns, stated or given or customary_zone(table.headers) or UTC, order, options.unknown)

    if table.has_header and _names_in_order(source):
        source.note("it has a header, so --columns was not applied; to rename a column, give --columns HEADER=NAME")
    for name, _ in options.unknown:
        if not layout.called(name):
            source.note(f"it has no column {values.quoted(name)} for --unknown")
    for role in ("depth", "magnitude"):
        if role not in columns and table.has_header:
            source.note(f"no {role} column was recognised; if it has one, give --columns HEADER={role}")
    if "depth" in columns and not any(columns["depth"][0] in layout.called(name) for name, _ in options.unknown):
        _refuse_metres(columns["depth"][0], sample, table)
    return layout, not (stated or given)


def _cells(column: Column, rows: Iterator[Row | Rejected] | list[Row]) -> Iterator[Line]:
    for row in rows:
        if not isinstance(row, Rejected) and column.index < len(row[1]):
            yield row[0], row[1][column.index]


def _rename(column: Column, name: str, table: Table) -> str:
    """The flag that gives this column another name."""
    if not table.has_header:
        names = (name if index == column.index else header for index, header in enumerate(table.headers))
        return f"--columns '{','.join(names)}'"
    header = column.header if re.fullmatch(r"[\w/]+", column.header) else plain(column.header)
    return f"--columns {header}={name}"


def _date_order(column: Column, sample: list[Row], table: Table) -> times.DateOrder:
    """Whether the day or the month comes first, from the first date in the whole table that can be only one."""
    if column.date_order or not any(times.year_comes_last(cell) for _, cell in _cells(column, sample)):
        return column.date_order
    doubt = None
    for line, cell in _cells(column, table.rows()):
        if order := times.date_order(cell):
            return order
        if doubt is None and times.year_comes_last(cell) and len(set(map(int, re.findall(r"\d+", cell)[:2]))) == 2:
            doubt = f"line {line}: in {values.quoted(cell)} either the day or the month could come first"
    if doubt:
        day_first, month_first = (_rename(column, f"{column.role}_{order}", table) for order in ("dmy", "mdy"))
        raise QuakeshadeError(f"{doubt}; give {day_first} or {month_first}")
    return None


def _refuse_metres(column: Column, sample: list[Row], table: Table) -> None:
    """Skipping only the impossible rows of such a table would load its shallowest events at the wrong depth."""
    depths = [(line, cell) for line, cell in _cells(column, sample) if not values.is_blank(cell)]
    too_deep = [(line, cell) for line, cell in depths if _too_deep(cell)]
    if not column.in_metres and len(too_deep) > max(1, len(depths) / 2):
        line, cell = too_deep[0]
        raise QuakeshadeError(
            f"line {line}: a depth of {values.quoted(cell)} km is impossible, as are most of the depths; "
            f"if they are metres, give {_rename(column, 'depth_m', table)}"
        )


def _too_deep(cell: str) -> bool:
    try:
        return (values.number(cell, "depth") or 0) > values.DEEPEST_KM and bool(cell.strip("9.,0 ") or "99" not in cell)
    except ValueError:
        return False
