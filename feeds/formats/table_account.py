"""This module accounts for every column of a table, for --explain."""

from feeds.formats import explanation, times, values
from feeds.formats.columns import Column, Columns, normalised
from feeds.formats.delimited import BLANKS
from feeds.formats.header import Table
from feeds.formats.sample import Sample
from feeds.formats.table_times import ZoneChoice

_SEPARATORS = {BLANKS: "blanks", "\t": "tab"}
_UNITS = {"km": "km", "m": "metres", "mi": "miles", "ft": "feet"}
_ALL_ARE_READ = {
    "magnitude": "magnitude, where those before it are blank or 0",
    "agency": "agency, where those before it are blank",
    "status": "status",
}
_TOGETHER = {
    "strike": {"dip", "rake"},
    "dip": {"strike", "rake"},
    "rake": {"strike", "dip"},
    "catalog": {"details"},
    "details": {"catalog"},
}
_PARTS = ("year", "month", "day", "hour", "minute", "second")


def tell_shape(table: Table) -> None:
    if table.separator:
        explanation.tell("format", "table")
        explanation.tell("separator", _SEPARATORS.get(table.separator, repr(table.separator)))
    titles = "; what stands above it was passed over as a title" if table.titles else ""
    explanation.tell("header", table.origin + titles)


def tell_columns(columns: Columns, sample: Sample) -> None:
    if not explanation.is_wanted():
        return
    by_index = {column.index: column for found in columns.values() for column in found}
    by_index |= {column.index: column for column in columns.get("magnitude_type", ())}
    headers = sample.table.headers
    for index in range(max([len(headers), *(len(cells) for _, cells in sample.rows[:1])])):
        header = headers[index].strip() if index < len(headers) else ""
        if index in by_index:
            use = _use(by_index[index], columns, sample)
        elif sample.is_left_out(index):
            use = "unused: --columns says so"
        else:
            use = f"unused: {'its name is not known' if normalised(header) else 'it has no name'}"
        example = next((f", such as {values.quoted(cell)}" for _, cell in sample.cells(index)), "")
        explanation.tell(f"column {index + 1}", f"{values.quoted(header)}{example} -> {use}")


def _use(column: Column, columns: Columns, sample: Sample) -> str:
    role, first = column.role, columns[column.role][0]
    if column != first:
        return _ALL_ARE_READ.get(role, f"unused: {values.quoted(first.header)} is preferred as the {role}")
    if lacking := _TOGETHER.get(role, set()) - columns.keys():
        return f"unused: it is read only with {' and '.join(sorted(lacking))}"
    if role == "second" and "time" in columns and column.index == columns["time"][0].index + 1:
        return "second, where the time has none"
    if role in ("date", *_PARTS) and "time" in columns:
        clock = columns["time"][0]
        if sample.holds(clock.index, r".*\d[-/年.]\w+[-/月.].*|\d{8}.*") or role in _PARTS[3:]:
            return f"unused where {values.quoted(clock.header)} gives the {role}"
    if role in _PARTS[:3] and "date" in columns:
        return f"unused: {values.quoted(columns['date'][0].header)} gives the {role}"
    if role in ("latitude", "longitude") and columns["latitude"][0].index == columns["longitude"][0].index:
        return "latitude and longitude"
    return role.replace("_", " ")


def tell_units(columns: Columns, zone: ZoneChoice, order: times.DateOrder) -> None:
    unless = f"{values.quoted(zone.column.header)} or a time" if zone.column else "a time"
    explanation.tell("time zone", f"{zone.zone}, because {zone.reason}; but a zone stated by {unless} comes first")
    if order:
        explanation.tell("dates", f"the {'day' if order == 'dmy' else 'month'} comes first")
    south, west = (columns[role][0].counts_backwards for role in ("latitude", "longitude"))
    units = f"degrees {'south' if south else 'north'} and {'west' if west else 'east'}"
    if depths := columns.get("depth"):
        units += f"; depth in {_UNITS[depths[0].unit]}{', counted upwards' * (depths[0].qualifier == 'negative')}"
    explanation.tell("units", units)
