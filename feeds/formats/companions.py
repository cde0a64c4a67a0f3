"""This module finds what belongs to a figure but stands outside its column or its header.

That is a row of units, a hemisphere, minutes of arc, AM or PM, or a zone. Left unread, each would move an earthquake.
"""

import re
from dataclasses import replace

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import times, values
from feeds.formats.columns import FIGURES, ZONE_NAME, Column, Columns, meaning, normalised
from feeds.formats.delimited import BLANKS
from feeds.formats.sample import Sample
from feeds.formats.vocabulary import QUALIFIERS, folded

_HEMISPHERES = {"latitude": ("north_south", "north", "south"), "longitude": ("east_west", "east", "west")}
_BELOW_60 = r"[0-5]?\d([.,]\d*)?"
_MINUTES, _SECONDS = (
    re.compile(r"min|^m$|(lat|lon|long).?m$|['′分]"),
    re.compile(r"sec|seg|^s$|(lat|lon|long).?s$|[\"″秒]"),
)
_ZONE = rf"{ZONE_NAME}|z|[-+]\d\d:\d\d|[a-z]+/[a-z_/-]+"
_FINEST_FIRST = ("time", "second", "minute", "hour", "date", "day", "day_of_year")
_OTHER_UNITS = {word for kind in ("south", "west", "m", "mi", "ft") for word in QUALIFIERS[kind]}


def add_units(columns: Columns, sample: Sample) -> list[str] | None:
    """Qualify the columns by a row of units under the header, and return that row if there is one."""
    if not sample.units:
        return None
    line, cells = sample.units
    is_placed = sample.table.separator != BLANKS or len(cells) == len(sample.table.headers)
    figures = {column.index: column for role in FIGURES for column in columns.get(role, ())}
    has_units = False
    for index, cell in enumerate(cells):
        column = figures.get(index) if is_placed else None
        if not normalised(cell) or (is_placed and not column):
            continue
        if column and (known := meaning(f"{column.name} ({cell})")) and known[0] == column.role:
            has_units = True
            if not column.qualifier:
                found = columns[column.role]
                found[found.index(column)] = replace(column, qualifier=known[2])
        elif (not column or column.role in ("date", "time", "latitude", "longitude", "depth")) and _matters(cell):
            raise QuakeshadeError(
                f"line {line} gives {values.quoted(cell.strip())} as a unit, but not plainly for one column; "
                "move the units into the header"
            )
    return cells if has_units else None


def _matters(unit: str) -> bool:
    word = folded(unit).strip(" ()[]°")
    return word in _OTHER_UNITS or (bool(re.fullmatch(ZONE_NAME, word)) and word not in ("utc", "gmt", "ut"))


def find(columns: Columns, sample: Sample) -> None:
    """Add the columns that complete a position or a time. Raise if one may do so, and the table does not settle it."""
    _find_minutes_of_arc(columns, sample)
    _find_hemispheres(columns, sample)
    if "zone" in columns and any(
        times.COUNT_OF_MINUTES.fullmatch(cell) for _, cell in sample.cells(columns["zone"][0].index)
    ):
        del columns["zone"]
    clock = next(columns[role][0].index for role in _FINEST_FIRST if role in columns)
    for index in sample.unread(columns):
        is_beside = index - clock == 1 + ("half_of_day" in columns) or "zon" in folded(sample.table.headers[index])
        if abs(index - clock) == 1 and sample.holds(index, times.HALF_OF_DAY):
            _adopt(columns, "half_of_day", index, sample)
        elif is_beside and "zone" not in columns and sample.holds(index, _ZONE) and _names_zones(index, sample):
            _adopt(columns, "zone", index, sample)


def _names_zones(index: int, sample: Sample) -> bool:
    """Tell zones from the words that merely look like them, such as the type "local" or a region "North/East"."""
    cell = sample.cells(index)[0][1]
    try:
        return bool(times.read_zone(cell)) if "/" in cell else folded(cell) not in QUALIFIERS["local"]
    except QuakeshadeError:
        return False


def _find_minutes_of_arc(columns: Columns, sample: Sample) -> None:
    angles = [columns[role][0] for role in _HEMISPHERES]
    taken = {one.index for role, (one, *_) in columns.items() if role not in ("minute", "second") and one.name != "m"}
    free = {at for at in range(len(sample.table.headers)) if at not in taken and not sample.is_left_out(at)}
    if (
        not all(
            sample.holds(angle.index, r"[-+]?\d+(\.0)?°?")
            and angle.index + 1 in free
            and sample.holds(angle.index + 1, _BELOW_60)
            for angle in angles
        )
        or not sample.table.has_header
    ):
        return
    for angle in angles:
        at = angle.index + 1
        if not _MINUTES.search(folded(sample.table.headers[at]).strip()):
            raise OptionNeeded(
                f"the {angle.role}s are whole degrees, and column {at + 1} may hold their minutes; "
                f"head it {angle.role}_min if so, or else remove it"
            )
        _adopt(columns, f"{angle.role}_minutes", at, sample)
        if at + 1 in free and _SECONDS.search(folded(sample.table.headers[at + 1]).strip()):
            _adopt(columns, f"{angle.role}_seconds", at + 1, sample)


def _find_hemispheres(columns: Columns, sample: Sample) -> None:
    unread, found = sample.unread(columns), {}
    for angle, (role, *sides) in _HEMISPHERES.items():
        first = columns[angle][0].index
        after = first + 1 + sum(f"{angle}_{part}" in columns for part in ("minutes", "seconds"))
        letters = "|".join(word for side in sides for word in QUALIFIERS[side])
        for index in unread if role not in columns else ():
            is_named = bool(re.search(f"{angle[:3]}|hemi", folded(sample.table.headers[index])))
            if (is_named or index in (after, first - 1)) and sample.holds(index, letters):
                found[role] = index, is_named, QUALIFIERS[sides[1]]
    for role, (index, is_named, backwards) in found.items():
        if is_named or len(found) == 2 or not columns.keys().isdisjoint(("north_south", "east_west")):
            _adopt(columns, role, index, sample)
        elif any(folded(cell) in backwards for _, cell in sample.cells(index)):
            raise OptionNeeded(f"column {index + 1} may give a hemisphere; head it {role}, or remove it")


def _adopt(columns: Columns, role: str, index: int, sample: Sample) -> None:
    for name, found in list(columns.items()):
        columns[name] = [column for column in found if column.index != index]
        if not columns[name]:
            del columns[name]
    columns[role] = [Column(index, sample.table.headers[index].strip(), role, role)]
