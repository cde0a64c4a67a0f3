"""Which columns of a table say where a row is, and what they say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from feeds.formats import values
from feeds.formats.columns import Column, meaning
from feeds.formats.vocabulary import COLUMNS, QUALIFIERS
from monitor.geofiles.vocabulary import known, normalised, title_of, words_of

if TYPE_CHECKING:
    import shapely

Place: TypeAlias = "tuple[float, float] | shapely.Geometry"
"""It is a longitude and a latitude, or a shape in those."""

_AXES = ("longitude", "latitude")
_SIDES = ("east_west", "north_south")
_SIDE_WORDS = {*QUALIFIERS["east"], *QUALIFIERS["west"]}, {*QUALIFIERS["north"], *QUALIFIERS["south"]}
_MINUTES = {"mins", "m", *COLUMNS["minute"]}
_LENGTHS = {*QUALIFIERS["m"], *QUALIFIERS["km"], *QUALIFIERS["ft"]}
_WHOLE = re.compile(r"\s*[-+]?\d{1,3}\s*")
_WKT = re.compile(r"\s*(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON|GEOMETRYCOLLECTION)\b", re.IGNORECASE)


class NotDegrees(ValueError):
    """A position is in a projected system that the file does not name."""

    def __init__(self) -> None:
        super().__init__(
            "its x and y are not degrees; name their coordinate system, such as EPSG:32635, "
            "in a .prj file of the same name"
        )


@dataclass(frozen=True, slots=True)
class PositionColumns:
    """These are the columns that hold a position. `doubt` is 0 for plain headers, and more the more was guessed."""

    form: Literal["degrees", "xy", "shape", "latitude_first", "longitude_first"]
    indices: tuple[int, ...]
    doubt: int = 0
    sides: tuple[int | None, ...] = (None, None)
    """These columns hold E or W, and N or S."""
    negated: tuple[bool, ...] = (False, False)
    """The header says that the longitude counts westward, and the latitude southward."""

    def read(self, cells: Sequence[str], transformer: Any = None) -> Place:
        """Read a row's position, or raise a ValueError. x, y and shapes are in the transformer's system, if any."""
        if self.form == "degrees" and self.sides == (None, None) and True not in self.negated:
            return _degrees(cells[self.indices[0]], cells[self.indices[1]])
        found = [cells[index] for index in self.indices]
        if self.form == "shape":
            return _shape(found[0], transformer)
        if self.form == "xy":
            return _projected(found, transformer)
        if self.form != "degrees":
            pair = found[0].strip(" ()[]")
            found = re.split(r"\s*;\s*|[,，]\s+", pair)
            if len(found := found if len(found) == 2 else re.split(r"[,，\s]+", pair)) != 2:
                raise ValueError(f"{values.quoted(pair)} is not two coordinates" if pair else "it has no position")
            found = found[::-1] if self.form == "latitude_first" else found
        east, north = (
            cell if side is None or values.is_blank(cell) else _with_side(cell, cells[side])
            for cell, side in zip(found, self.sides, strict=True)
        )
        longitude, latitude = _degrees(east, north)
        return -abs(longitude) if self.negated[0] else longitude, -abs(latitude) if self.negated[1] else latitude

    def fits(self, cells: Sequence[str]) -> bool:
        """Tell whether a row has something like a position in these columns."""
        try:
            if self.form == "shape":
                return bool(_WKT.match(cells[self.indices[0]]))
            if self.form == "xy":
                return all(values.number(cells[index], "") is not None for index in self.indices)
            self.read(cells)
        except (ValueError, IndexError):
            return False
        return True


def is_coordinate(header: str) -> bool:
    """Tell whether a header is that of a coordinate, whether or not it is the one that is read."""
    return _axis(header) is not None or title_of(header) in known("position")["x"] + known("position")["y"]


def find_position(header: Sequence[str], below: Sequence[Sequence[str]]) -> PositionColumns | None:
    """Find the position among these headers. One that is not plainly named must be borne out by the rows below."""
    axes = [None if _LENGTHS.intersection(words_of(cell)[-1:]) else _axis(cell) for cell in header]
    named = ([(at, axis[1]) for at, axis in enumerate(axes) if axis and axis[0] == role][:8] for role in _AXES)
    candidates = []
    for (east, east_doubt), (north, north_doubt) in product(*named):
        sides = _sides(header, below, (east, north))
        negated = _counts_backwards(header[east]), _counts_backwards(header[north])
        candidates.append(PositionColumns("degrees", (east, north), max(east_doubt, north_doubt), sides, negated))
    candidates = _ranked(candidates, below) if candidates[1:] else candidates
    titles, words = [title_of(cell) for cell in header], known("position")
    spellings = [{title, normalised(cell)} for title, cell in zip(titles, header, strict=True)]
    x, y = ([index for index, names in enumerate(spellings) if names.intersection(words[axis])] for axis in "xy")
    if x and y:
        candidates.append(PositionColumns("xy", (x[0], y[0]), 2))
    for form in ("shape", "latitude_first", "longitude_first"):
        candidates += [PositionColumns(form, (at,), 2) for at, title in enumerate(titles) if title in words[form]]
    return next((each for each in candidates if not each.doubt or any(map(each.fits, below))), None)


def _sides(header: Sequence[str], below: Sequence[Sequence[str]], indices: tuple[int, int]) -> tuple[int | None, ...]:
    """Find the columns of E or W and of N or S, by their headers or else by the letters that they hold."""
    roles = [(meaning(cell[:200]) or ("",))[0] for cell in header]
    held = [{row[at].strip().lower() for row in below if at < len(row)} - {""} for at in range(len(header))]
    lettered = [
        min(
            (at for at, cells in enumerate(held) if cells and cells <= words),
            key=lambda at: abs(at - near),
            default=None,
        )
        for near, words in zip(indices, _SIDE_WORDS, strict=True)
    ]
    found = []
    for role, at in zip(_SIDES, lettered, strict=True):
        # Alone, a column of such letters might say which way a road runs.
        is_side = at is not None and (None not in lettered or _axis(header[at]) or "hemis" in title_of(header[at]))
        found.append(roles.index(role) if role in roles else at if is_side else None)
    return tuple(found)


def _with_side(cell: str, side: str) -> str:
    side = side.strip().lower()
    is_backwards = side in QUALIFIERS["south"] or side in QUALIFIERS["west"]
    letter = next((way[0] for way in ("north", "south", "east", "west") if side in QUALIFIERS[way]), side)
    return (cell.strip().removeprefix("-") if is_backwards else cell) + letter


def _ranked(pairs: list[PositionColumns], below: Sequence[Sequence[str]]) -> list[PositionColumns]:
    """Put the likeliest pair first, since longitud and Länge also mean length. A rival that differs is a doubt."""
    pairs.sort(key=lambda pair: (not any(map(pair.fits, below)), pair.doubt, abs(pair.indices[0] - pair.indices[1])))
    best = pairs[0]
    for rival, cells in product(pairs[1:], below):
        if (
            rival.doubt == best.doubt
            and best.fits(cells)
            and rival.fits(cells)
            and rival.read(cells) != best.read(cells)
        ):
            return [replace(best, doubt=1)]
    return pairs


def may_have_lost_decimals(position: PositionColumns, cells: Sequence[str]) -> bool:
    """Tell whether a row reads as 41,02,28,95 does, where commas mark decimals and also part the cells."""
    if len(cells) < 4 or "." in cells[min(position.indices[0], len(cells) - 1)]:
        return False
    first = min(position.indices)
    run = cells[first : first + 4]
    return (
        max(position.indices) == first + 1
        and len(run) == 4
        and run[1].isdecimal()
        and run[3].isdecimal()
        and bool(_WHOLE.fullmatch(run[0]) and _WHOLE.fullmatch(run[2]))
    )


def check_whole_degrees(position: PositionColumns, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Refuse whole degrees whose minutes are in another column, since they alone are up to 100 km out."""
    cells = (row[index] for row in rows for index in position.indices)
    if not (rows and all(re.fullmatch(r"[-+\d\s°]*", cell) for cell in cells)):
        return
    minutes = [at for at, cell in enumerate(header) if _axis(cell) and _MINUTES.intersection(words_of(cell))]
    following = [at + 1 for at in position.indices if at + 1 < len(header) and at + 1 not in position.indices]
    if len(following) == 2 and all(re.fullmatch(r"\s*[0-5]?\d([.,]\d+)?'?\s*", rows[0][at]) for at in following):
        minutes += following
    if minutes:
        raise ValueError(
            f"the minutes seem to be apart, in column {min(minutes) + 1}; give each coordinate in one column"
        )


def _axis(header: str) -> tuple[str, int] | None:
    """Return the axis that a header names, with 0 if that is all it says and 1 if it has other words too."""
    if (found := meaning(header[:200])) and found[0] in _AXES:
        return found[0], 0
    roles = {found[0] for word in words_of(header) if (found := meaning(word))}
    named = [axis for axis in _AXES if axis in roles or title_of(header).endswith(known("position")[axis])]
    return (named[0], 1) if len(named) == 1 else None


def _counts_backwards(header: str) -> bool:
    if found := meaning(header[:200]):
        return Column(0, header, *found).counts_backwards
    words = set(words_of(header))
    # Latitude (N/S) says only that its cells have letters.
    return words.isdisjoint(QUALIFIERS["north"] + QUALIFIERS["east"]) and not words.isdisjoint(
        QUALIFIERS["south"] + QUALIFIERS["west"]
    )


def _degrees(east: str | float, north: str | float) -> tuple[float, float]:
    try:
        return values.longitude(east), values.latitude(north)
    except ValueError as error:
        try:
            values.longitude(north), values.latitude(east)
        except ValueError:
            raise error from None
        raise ValueError(f"{error}, so longitude and latitude may be swapped") from None


def _projected(cells: Sequence[str], transformer: Any) -> tuple[float, float]:
    x, y = values.number(cells[0], "x"), values.number(cells[1], "y")
    if x is None or y is None:
        raise ValueError("it has no position")
    if transformer:
        x, y = transformer.transform(x, y)
    elif max(abs(x), abs(y)) > 360:
        raise NotDegrees
    return _degrees(x, y)


def _shape(cell: str, transformer: Any) -> "shapely.Geometry":
    import shapely

    shape = shapely.from_wkt(cell.rpartition(";")[2], on_invalid="ignore")
    if shape is None or shape.is_empty:
        raise ValueError(f"{values.quoted(cell)} is not a shape in WKT" if cell.strip() else "it has no position")
    shape = shapely.force_2d(shape)
    if transformer:
        return shapely.transform(shape, transformer.transform, interleaved=False)
    if max(map(abs, shape.bounds)) > 540:
        raise NotDegrees
    return shape
