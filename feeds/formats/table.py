"""This reader serves text and workbooks alike. It settles what a table leaves unsaid, and reads its rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import companions, explanation, table_account, table_times, times, uneven_rows, values
from feeds.formats.columns import Column, Columns, identify, normalised
from feeds.formats.delimited import Row
from feeds.formats.header import Table, is_header, names_in_order
from feeds.formats.layout import Layout
from feeds.formats.sample import Sample
from feeds.formats.source import MALFORMED, RawInput, Records, rejected
from feeds.report import Rejected, Report

_SUSPECT_SHARE, _SUSPECT_ROWS = 0.2, 10
_IDS_REMEMBERED = 200_000
_MAGNITUDE, _ABOUT_A_FIGURE = re.compile("mag|^mw"), re.compile("err|unc|sig|std|rms|dev")


def read(tables: Iterable[Table], source: RawInput) -> Records:
    """Yield the records of one input's tables, of which a workbook can have several."""
    checks = _RowChecks(source)
    for table in tables:
        yield from _read(table, source, checks)
    checks.note_placeholders()


def _read(table: Table, source: RawInput, checks: "_RowChecks") -> Records:
    table_account.tell_shape(table)
    table, sample = uneven_rows.evened(table, source.options.columns)
    columns = {role: list(found) for role, found in identify(table.headers, source.options.columns).items()}
    try:
        units = companions.add_units(columns, sample)
        table_times.find_clock(columns, sample, source)
        companions.find(columns, sample)
    finally:
        table_account.tell_columns(columns, sample)
    layout, assumed_zone = _choose_layout(columns, sample, source)
    width, catalog = len(table.headers), source.catalog
    padding = [""] * (width + 1)
    short_rows, told_of_short = uneven_rows.ShortRows(columns, sample), False
    for row in table.rows():
        if isinstance(row, Rejected):
            yield row
            continue
        line, cells = row
        if not any(cells):
            continue
        try:
            if table.has_header and len(cells) > width and "".join(cells[width:]).strip():
                cells = uneven_rows.fitted(cells, width, columns)
            report = layout.read(cells[:width] + padding[min(len(cells), width) :], catalog)
            if is_short := len(cells) < short_rows.usual_width and bool(cells[-1].strip()):
                short_rows.check(cells)
        except MALFORMED as error:
            if is_header(cells, source):
                _refuse_other_columns(row, table, source)
                explanation.pass_over("the header again", line)
            elif cells == units:
                explanation.pass_over("the columns' units", line)
            elif _is_remark(cells, columns):
                explanation.pass_over("a rule or a remark", line)
            else:
                yield rejected(error, line)
            continue
        if is_short and not told_of_short:
            source.note(f"line {line} has fewer values than the others; it is the last ones that were taken for blank")
            told_of_short = True
        if assumed_zone and layout.met_zoneless_time:
            source.note(
                f"its times state no zone and were read as {assumed_zone}; give --timezone if they are in another"
            )
            assumed_zone = ""
        yield checks.check(report, line)


def _is_remark(cells: list[str], columns: Columns) -> bool:
    """Tell whether a row is a rule, or words such as STOP that do not reach as far as a position would."""
    text = "".join(cells)
    reach = max(index for index, cell in enumerate(cells) if cell)
    last = max(columns[role][0].index for role in ("latitude", "longitude"))
    return not normalised(text) or (reach < last and not re.search(r"\d", text))


def _refuse_other_columns(header: Row, table: Table, source: RawInput) -> None:
    """Raise if a repeated header, as of a joined file or in another language, means something else by its columns."""
    line, cells = header
    first, again = (identify(names, source.options.columns) for names in (table.headers, cells))
    for old, new in ((first[role][0], again[role][0]) for role in first if role in again):
        if old.index != new.index:
            raise QuakeshadeError(f"line {line} starts a table with its columns in another order; save the two apart")
        zones_differ = new.zone_name and (old.zone or old.zone_name or UTC) != (new.zone or new.zone_name)
        if zones_differ or (old.unit, old.counts_backwards) != (new.unit, new.counts_backwards):
            raise QuakeshadeError(
                f"line {line} starts a table with {values.quoted(new.header)} for {values.quoted(old.header)}; "
                "save the two apart"
            )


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


def _choose_layout(columns: Columns, sample: Sample, source: RawInput) -> tuple[Layout, str]:
    """Return the layout, and the zone's name if it is assumed. Raise if the table is ambiguous or wrong throughout."""
    options, table = source.options, sample.table
    dated = [found[0] for role in ("date", "time") if (found := columns.get(role))]
    order = table_times.date_order(dated[0], sample) if dated else None
    if len(dated) == 1 and "year" not in columns:
        table_times.check_counts(dated[0], sample, source)
    if dated:
        table_times.refuse_years_of_an_era(dated[0], sample)
    zone = table_times.choose_zone(columns, sample, source)
    table_account.tell_units(columns, zone, order)
    layout = Layout(columns, zone.zone, order, options.unknown)
    layout.clock_digits = table_times.clock_digits(columns, sample)
    layout.zone_column, layout.header_zone = zone.column, zone.abbreviation

    if table.has_header and names_in_order(source):
        source.note("it has a header, so --columns was not applied; to rename a column, give --columns HEADER=NAME")
    for name, _ in options.unknown:
        if not layout.called(name):
            source.note(f"it has no column {values.quoted(name)} for --unknown")
    for role in ("depth", "magnitude"):
        if role not in columns and table.has_header:
            source.note(f"no {role} column was recognised; if it has one, give --columns HEADER={role}")
    if "magnitude" in columns and columns["magnitude"][0].magnitude_type:
        _note_other_magnitudes(columns, sample, source)
    if "depth" in columns and not any(columns["depth"][0] in layout.called(name) for name, _ in options.unknown):
        _refuse_other_depths(columns["depth"][0], sample)
    for role in ("latitude", "magnitude"):
        if role in columns and not any(columns[role][0] in layout.called(name) for name, _ in options.unknown):
            _refuse_other_quantity(columns[role][0], sample)
    for role in ("latitude", "longitude"):
        if columns[role][0].counts_backwards:
            _refuse_both_signs(columns[role][0], sample)
        elif not (columns[role][0].qualifier or sample.is_left_out(columns[role][0].index)):
            _refuse_title_of_signs(columns[role][0], sample)
    _note_namesakes(columns, sample, source)
    return layout, zone.assumed


def _note_other_magnitudes(columns: Columns, sample: Sample, source: RawInput) -> None:
    """Tell of an unread column that may be the preferred magnitude, where one of a single type was taken."""
    for index in sample.unread(columns):
        header = sample.table.headers[index].strip()
        if (
            _MAGNITUDE.search(name := normalised(header))
            and not _ABOUT_A_FIGURE.search(name)
            and sample.holds(index, r"\d[.,]\d+")
        ):
            taken = values.quoted(columns["magnitude"][0].header)
            flag = sample.flag(index, "magnitude")
            source.note(f"the magnitude was read from {taken}; to take it from {values.quoted(header)}, give {flag}")
            return


def _note_namesakes(columns: Columns, sample: Sample, source: RawInput) -> None:
    """Tell of a second column of the same name with other figures, as where a centroid follows the hypocentre."""
    for first, *others in (columns[role] for role in ("time", "latitude", "longitude", "magnitude") if role in columns):
        for other in others:
            if other.header == first.header and sample.cells(other.index) != sample.cells(first.index):
                name = values.quoted(first.header)
                source.note(f"several columns are called {name}, and the first was read; rename it to read the next")
                return


def _refuse_title_of_signs(column: Column, sample: Sample) -> None:
    """Raise if a title says that south or west is positive, which the header does not."""
    forwards, backwards = ("north", "south") if column.role == "latitude" else ("east", "west")
    says = re.compile(rf"positive (to the )?{backwards}|{backwards}\w* (longitudes? |latitudes? )?(is |are )?positive")
    for title in sample.table.titles:
        if says.search(text := title[:300].lower()) and "negative" not in text.partition(backwards)[2][:12]:
            so, otherwise = (sample.flag(column, f"{column.role}_{side}") for side in (backwards, forwards))
            raise OptionNeeded(f"its title says that {backwards} is positive; give {so} if so, or else {otherwise}")


def _refuse_both_signs(column: Column, sample: Sample) -> None:
    """Raise if degrees south or west have both signs. A minus could then confirm the hemisphere or reverse it."""
    first_lines: dict[bool, int] = {}
    for line, cell in sample.all_cells(column.index):
        if match := re.fullmatch(r"([-+]?)[\d.,]*[1-9][\d.,]*°?", values.narrowed(cell)[:40]):
            first_lines.setdefault(match[1] == "-", line)
        if len(first_lines) == 2:
            forwards = "north" if column.role == "latitude" else "east"
            raise OptionNeeded(
                f"{values.quoted(column.header)} names a hemisphere, but is negative on line {first_lines[True]} and "
                f"positive on line {first_lines[False]}; if {forwards} is positive, "
                f"give {sample.flag(column, f'{column.role}_{forwards}')}"
            )


def _refuse_other_depths(column: Column, sample: Sample) -> None:
    """Raise if the depths are in metres or count upwards. Skipping the impossible ones would misread the rest."""
    depths = sample.cells(column.index)
    impossible = [(line, cell) for line, cell in depths if _is_impossible(values.depth, cell)]
    if column.unit != "km" or column.qualifier == "negative" or len(impossible) < 2:
        return
    line, cell = impossible[0]
    cause = f"line {line}: a depth of {values.quoted(cell)} km is impossible"
    if "-" in cell and sum("-" in each for _, each in depths) > len(depths) / 2:
        flag = sample.flag(column, "depth_negative")
        raise OptionNeeded(f"{cause}, and most of the depths are negative; if they count upwards, give {flag}")
    if len(impossible) > len(depths) / 2:
        flag = sample.flag(column, "depth_m")
        raise OptionNeeded(f"{cause}, as are most of the depths; if they are metres, give {flag}")


def _refuse_other_quantity(column: Column, sample: Sample) -> None:
    """Raise if most latitudes or magnitudes are impossible, since the rest would then pass only by chance."""
    cells = sample.cells(column.index)
    read = values.latitude if column.role == "latitude" else values.magnitude
    impossible = [(line, cell) for line, cell in cells if _is_impossible(read, cell)]
    if len({cell for _, cell in impossible}) > 1 and len(cells) > len(impossible) > len(cells) / 2:
        line, cell = impossible[0]
        raise OptionNeeded(
            f"line {line}: a {column.role} of {values.quoted(cell)} is impossible, as are most under "
            f"{values.quoted(column.header)}; if they are something else, say what with {sample.flag(column, 'NAME')}"
        )


def _is_impossible(read: Callable[[str], object], cell: str) -> bool:
    try:
        read(cell)
    except ValueError:
        return bool(re.fullmatch(r"[-\d.,\s]+", cell))
    return False
