"""This module settles how a table gives its times: in which columns, in which order and in which zone.

Where a guess could move an earthquake in time and the table does not settle it, the table is refused.
"""

import re
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import times, values
from feeds.formats.columns import ZONE_NAME, Column, Columns, known_layout, normalised
from feeds.formats.layout import HHMMSS
from feeds.formats.sample import Sample
from feeds.formats.source import RawInput
from feeds.formats.vocabulary import AMBIGUOUS_ZONES, QUALIFIERS, WORDS, folded

_CLOCK = r"[0-2]?\d:[0-6]?\d(:\d\d?([.,]\d*)?)? ?([ap]\.?m\.?)? ?(z|[a-z]{3,4}|[-+][\d:]+)?|[0-2]?\d[.h]\d\d[.m]\d\ds?"
_CLOCK_IN_ANY_FORM = r".*\d:\d\d.*|[0-2]\d[0-5]\d[0-5]\d(\.\d*)?"
_CLOCK_AS_A_NUMBER = r"(1?\d|0\d|2[0-3])[0-5]\d([0-5]\d(\.\d*)?)?|0[.,]\d{4,}"
_DAY_ALONE = r"(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\d{8}(\.0)?|\d{4}年\d+月\d+日|\d{5}(\.0*)?)([t ]00:00(:00(\.0*)?)?)?"
_HOURS, _MINUTES, _SECONDS = r"([01]?\d|2[0-4])(\.0)?", r"[0-5]?\d(\.0)?", r"[0-5]?\d([.,]\d*)?"
_DAYS, _DAYS_TO_2050 = re.compile(r"\d{5}([.,]\d*)?"), 54_789
_MONTH_DAY_HOUR = r"(0[1-9]|1[0-2])([0-2]\d|3[01])([01]\d|2[0-3])"
_ZONE_IN_WORDS = re.compile(rf"(?<![a-z])(?:{ZONE_NAME})(?![a-z])")
_ZONE_OF_TIMES = re.compile(
    rf"(?:{'|'.join(WORDS['clock'] - {'utc', 'gmt'})})\w*(?:\W+[a-z]+){{0,3}}?\W+({ZONE_NAME})(?![a-z])"
    rf"|(?<![a-z])(local(?= time)|{'|'.join(name for name in ZONE_NAME.split('|') if not name.isascii())})"
)


@dataclass(frozen=True, slots=True)
class ZoneChoice:
    """The times that state no zone themselves are read in this one, for this reason."""

    zone: tzinfo
    reason: str
    assumed: str = ""
    """If the user should be told that the zone is assumed, these words name it."""
    abbreviation: str = ""
    column: Column | None = None


def find_clock(columns: Columns, sample: Sample, source: RawInput) -> None:
    """Add the column that holds the time of day to a table that has only dates. Raise if it is in doubt."""
    if "hour" in columns and "minute" not in columns and _is_whole_clock(hour := columns["hour"][0], sample):
        columns.setdefault("time", []).insert(0, replace(hour, role="time"))
        del columns["hour"]
    timed = columns.get("time", [])
    if timed and columns.keys().isdisjoint(("date", "day", "day_of_year")) and sample.holds(timed[0].index, _DAY_ALONE):
        if len(timed) > 1 or "hour" in columns or _unread_clocks(columns, sample):
            columns["date"] = [replace(timed[0], role="date")]
            columns["time"] = timed[1:]
            if len(timed) == 1:
                del columns["time"]
        return _need_clock(columns, sample, source)
    if not timed and ("date" not in columns or sample.holds(columns["date"][0].index, _DAY_ALONE)):
        _need_clock(columns, sample, source)
    return None


def _is_whole_clock(hour: Column, sample: Sample) -> bool:
    """Tell whether a column that is headed as the hour has the minutes too, as in 13:15 or 1315."""
    is_long = any(len(cell) > 3 for _, cell in sample.cells(hour.index))
    return sample.holds(hour.index, _CLOCK) or (is_long and sample.holds(hour.index, r"\d{1,6}"))


def _need_clock(columns: Columns, sample: Sample, source: RawInput) -> None:
    if "time" in columns and "date" in columns:
        return
    headers = sample.table.headers
    if "hour" not in columns and (clocks := _unread_clocks(columns, sample)):
        named = " or ".join(values.quoted(headers[index].strip()) for index in clocks)
        if len(clocks) > 1 or not sample.holds(clocks[0], _CLOCK):
            raise OptionNeeded(
                f"the time of day may be in {named}; give {sample.flag(clocks[0], 'time')} if so, "
                f"or {sample.flag(clocks[0], '')} to leave that column out"
            )
        zone = _ZONE_IN_WORDS.search(folded(headers[clocks[0]]))
        columns["time"] = [Column(clocks[0], headers[clocks[0]].strip(), "time", "time", zone[0] if zone else "")]
        source.note(f"the time of day was read from {named}; if that is wrong, give {sample.flag(clocks[0], '')}")
        return
    finest = next(role for role in ("minute", "hour", "day", "day_of_year", "date", "time") if role in columns)
    after, unread = columns[finest][0].index + 1, sample.unread(columns)
    if "minute" in columns and "hour" not in columns:
        if (before := columns["minute"][0].index - 1) in unread and sample.holds(before, _HOURS):
            _refuse_part(before, "hour", sample)
    elif finest not in ("hour", "minute"):
        if after in unread and sample.holds(after, _HOURS) and sample.holds(after + 1, _MINUTES):
            _refuse_part(after, "hour", sample)
        source.note("no time of day was recognised, so each is 00:00; if it has one, give --columns HEADER=time")
    elif after not in unread:
        return
    elif finest == "minute":
        if "second" not in columns and sample.holds(after, _SECONDS):
            source.note(f"no column of seconds was recognised; if it is the next, give {sample.flag(after, 'second')}")
    elif sample.holds(after, _MINUTES):
        _refuse_part(after, "minute", sample)


def _refuse_part(index: int, role: str, sample: Sample) -> None:
    raise OptionNeeded(
        f"the {role} may be in {values.quoted(sample.table.headers[index].strip())}; give {sample.flag(index, role)} "
        f"if so, or {sample.flag(index, '')} to leave that column out"
    )


def _unread_clocks(columns: Columns, sample: Sample) -> list[int]:
    clocks = []
    dated = next((columns[role][0].index for role in ("day", "date", "time") if role in columns), None)
    for index in sample.unread(columns):
        name = folded(sample.table.headers[index])
        shape = r"\d.*" if any(word in name for word in WORDS["clock"]) else f"{_CLOCK}|{_CLOCK_IN_ANY_FORM}"
        if index - 1 == dated:
            shape += f"|{_CLOCK_AS_A_NUMBER}"
        if not any(word in name for word in WORDS["other_time"]) and sample.holds(index, shape):
            clocks.append(index)
    return clocks


def clock_digits(columns: Columns, sample: Sample) -> int:
    """Return how many digits a time of day has that is a plain number, before it lost its leading zeros."""
    if "time" not in columns:
        return 0
    column = columns["time"][0]
    digits = [match[1] for _, cell in sample.cells(column.index) if (match := HHMMSS.fullmatch(cell))]
    longest = max(map(len, digits), default=0)
    overflowing = [each for each in digits if int(each[-2:]) > 60 or int(each[-4:-2] or 0) > 60]
    if len(overflowing) > max(1, len(digits) / 5):
        raise QuakeshadeError(
            f"{values.quoted(column.header)} has times such as {overflowing[0]}, which may count the seconds of a day; "
            "write them like 01:17:34"
        )
    if longest == 4 and any(int(each) > 2400 for each in digits):
        return 6  # These cannot be hours and minutes.
    if longest > 4 or (column.name + column.qualifier).endswith(("ss", "sec")):
        return 6
    return 4 if longest == 4 or (column.name + column.qualifier).endswith(("hhmm", "hrmn")) else 0


def check_counts(column: Column, sample: Sample, source: RawInput) -> None:
    """Raise if times that are plain numbers may count something else, and tell of those taken for days."""
    cells = sample.cells(column.index)
    if sample.holds(column.index, r"\d{1,8}([.,]\d*)?") and (days := [one for one in cells if _DAYS.fullmatch(one[1])]):
        line, cell = days[0]
        if len(days) < len(cells) or float(cell.replace(",", ".")) > _DAYS_TO_2050:
            raise QuakeshadeError(
                f"line {line}: {values.quoted(cell)} could count a spreadsheet's days, Julian days or the time since "
                "some start; write the times like 2023-02-06T01:17:34"
            )
        source.note(f"its times were read as a spreadsheet's days, so {cell} is {times.written(cell).date()}")
    # POSIX counts are hardly ever all dates as well.
    for shape, pattern in (
        ("YYYYMMDDhh", rf"(19|20)\d\d{_MONTH_DAY_HOUR}"),
        ("YYMMDDhhmmss", rf"(?!(1\d|20)\d\d{_MONTH_DAY_HOUR})\d\d{_MONTH_DAY_HOUR}([0-5]\d){{2}}(\.\d*)?"),
    ):
        if cells and all(re.fullmatch(pattern, cell) for _, cell in cells):
            raise OptionNeeded(
                f"line {cells[0][0]}: {values.quoted(cells[0][1])} could be {shape} or a POSIX count; "
                "write the times like 2023-02-06T01:17:34"
            )


def refuse_years_of_an_era(column: Column, sample: Sample) -> None:
    """Raise if the years may be Taiwan's, which count from 1912, or Iran's, which count from 622."""
    cells = sample.cells(column.index)
    # No earthquake of the Middle Ages is known to the second.
    has_seconds = any(re.search(r"\d:\d\d:(?!00)\d\d", cell) for _, row in sample.rows[:5] for cell in row)
    if cells and has_seconds and all(re.match(r"1[34]\d\d[-/.]\d", cell) for _, cell in sample.all_cells(column.index)):
        raise QuakeshadeError(
            f"line {cells[0][0]}: {values.quoted(cells[0][1])} may be a date of the Persian calendar; "
            "write the dates in the Gregorian one"
        )
    if cells and all(re.match(r"1\d\d([-/.年]\d+[-/.月])", cell) for _, cell in sample.all_cells(column.index)):
        raise QuakeshadeError(
            f"line {cells[0][0]}: the year in {values.quoted(cells[0][1])} may be that of an era, such as Taiwan's; "
            "write the years with four digits"
        )


def date_order(column: Column, sample: Sample) -> times.DateOrder:
    """Find whether the day or the month comes first, from the first date that can be only one, unless others differ."""
    cells = [] if column.date_order else sample.cells(column.index)
    if cells and all(re.fullmatch(r"[0-3]\d[0-3]\d(19|20)\d\d", cell) for _, cell in cells):
        day_first, month_first = (sample.flag(column, f"{column.role}_{order}") for order in ("dmy", "mdy"))
        raise OptionNeeded(f"line {cells[0][0]}: {cells[0][1]} ends in its year; give {day_first} or {month_first}")
    if column.date_order or not any(times.year_comes_last(cell) for _, cell in sample.cells(column.index)):
        return column.date_order
    ambiguity = None
    is_mixed = {"dmy", "mdy"} <= {times.date_order(cell) for _, cell in cells}
    for line, cell in sample.all_cells(column.index):
        if order := times.date_order(cell):
            if is_mixed:
                continue
            return order
        if ambiguity is None and times.year_comes_last(cell) and len(set(map(int, re.findall(r"\d+", cell)[:2]))) == 2:
            ambiguity = f"line {line}: in {values.quoted(cell)} either the day or the month could come first"
    if ambiguity:
        day_first, month_first = (sample.flag(column, f"{column.role}_{order}") for order in ("dmy", "mdy"))
        raise OptionNeeded(f"{ambiguity}; give {day_first} or {month_first}")
    return None


def choose_zone(columns: Columns, sample: Sample, source: RawInput) -> ZoneChoice:
    """Take the zone from the header or the format, else from --timezone, a known layout or a title. Else assume UTC."""
    table = sample.table
    named = [found[0] for role in ("date", "time", "hour") if (found := columns.get(role)) and found[0].zone_name]
    if len({column.zone for column in named}) > 1:
        first, second = (values.quoted(column.header) for column in named[:2])
        raise OptionNeeded(f"{first} and {second} are in different zones; give a date and a time of the same one")
    if named and (zone := named[0].zone):
        return ZoneChoice(zone, f"the header {values.quoted(named[0].header)} says so")
    if table.separator == "|" and normalised(table.headers[0]) == "eventid":
        return ZoneChoice(UTC, "FDSN text is in UTC")

    abbreviation = named[0].zone_name if named and named[0].zone_name in AMBIGUOUS_ZONES else ""
    column = columns["zone"][0] if "zone" in columns else None
    if source.options.timezone:
        return ZoneChoice(times.read_zone(source.options.timezone), "--timezone says so", "", abbreviation, column)
    if (layout := known_layout(table.headers)) and not (named and layout[1] is UTC):
        name, zone = layout
        return ZoneChoice(zone, f"it is laid out as {name}", f"{zone}, as is usual for {name}", abbreviation, column)
    if not column and not _states_own_zones(columns, sample):
        if named:
            cause = f"the header {values.quoted(named[0].header)} does not settle the zone"
            raise OptionNeeded(f"{cause}; say which it is with --timezone")
        if other := _other_clock(columns, sample):
            first, second = (values.quoted(each.header) for each in (columns["time"][0], other))
            raise OptionNeeded(
                f"{first} differs from {second}, so it and the date may be local; say in which zone with --timezone, "
                f"or give {sample.flag(columns['time'][0], '')} if the date goes with {second}"
            )
        if (title := _title_with_zone(table.titles)) and times.offset(title[1]) is UTC:
            return ZoneChoice(UTC, f"its title {values.quoted(title[0])} says so")
        if title:
            cause = f"its title {values.quoted(title[0])} says that the times may not be UTC"
            raise OptionNeeded(f"{cause}; say which zone they are in with --timezone")
    return ZoneChoice(UTC, "no header or title names another", "UTC", column=column)


def _other_clock(columns: Columns, sample: Sample) -> Column | None:
    """Find a time in a stated zone that was left for want of its own date, and that differs from the one taken."""
    if "time" not in columns:
        return None
    taken, *others = columns["time"]
    others = [one for one in others if sample.holds(one.index, r".*\d.*")]
    return next((one for one in others if one.zone and sample.cells(one.index) != sample.cells(taken.index)), None)


def _states_own_zones(columns: Columns, sample: Sample) -> bool:
    found = columns.get("time") or columns.get("date")
    return bool(
        found
        and sample.holds(found[0].index, r".*:[\d.,]+ ?(z|(?![ap]m)[a-z]{2,5}|.*[-+][\d:]+)|\d{9,10}(\.\d*)?|\d{13}")
    )


def _title_with_zone(titles: tuple[str, ...]) -> tuple[str, str] | None:
    """Find a title that speaks of the times' zone. One with a time of its own only says when the file was made."""
    found = [
        (title.strip(' \n#",;\t'), match[1] or match[2])
        for title in titles
        if not re.search(r"(?<![-+\d])\d\d?:\d\d", title) and (match := _ZONE_OF_TIMES.search(folded(title[:300])))
    ]
    # A file that speaks of UTC and of a local time as well has the latter in some other column.
    universal = [each for each in found if each[1] not in QUALIFIERS["local"] and times.offset(each[1]) is UTC]
    return next(iter(universal or found), None)
