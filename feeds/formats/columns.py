"""This module knows what the columns of a table, or the keys of a JSON record, are called and what they hold."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from zoneinfo import available_timezones

from feeds.errors import QuakeshadeError
from feeds.formats import times
from feeds.formats.values import MAX_TEXT, quoted
from feeds.formats.vocabulary import AMBIGUOUS_ZONES, COLUMNS, LAYOUTS, QUALIFIERS, SHORT_NAMES, ZONES, folded

FIGURES = (
    "date",
    "time",
    "year",
    "month",
    "day",
    "day_of_year",
    "hour",
    "minute",
    "second",
    "latitude",
    "longitude",
    "depth",
    "magnitude",
)
"""These roles hold figures, so that one read from the wrong column would pass for right."""

_ROLES = {name: (role, rank) for role, names in COLUMNS.items() for rank, name in enumerate(names)}
_FOLLOWING = {
    "year": "month",
    "month": "day",
    "day": "hour",
    "day_of_year": "hour",
    "date": "hour",
    "hour": "minute",
    "minute": "second",
}
_LONGEST_NAME, _LONGEST_HEADER = max(map(len, _ROLES)) + 3, 80
_CONTINENTS = ("Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific")
_NO_SIGNS = str.maketrans("", "", "+:°-")
_MAGNITUDE_TYPES = {name.lower(): name for name in ("Mw", "Ms", "ML", "mb", "MD", "Mj", "Mww", "MLv", "mbLg", "Mjma")}


def _any_of(*kinds: str) -> str:
    return "|".join(word for kind in kinds for word in QUALIFIERS[kind])


_ZONE_WORDS = sorted([*ZONES, *AMBIGUOUS_ZONES, *QUALIFIERS["local"]], key=len, reverse=True)
ZONE_NAME = rf"(?:utc|gmt|ut)(?:[-+]\d\d?(?::?\d\d)?)?|{'|'.join(_ZONE_WORDS)}"
"""This pattern matches what names a zone, or says that a time is local."""
_DATE_SHAPE = "dmy|mdy|iso|h+:?m+(?::?s+)?|y+-?m+-?d+(?:h+:?m+:?s+)?|d+-?m+-?y+|m+-?d+-?y+"
_TIME_QUALIFIER = re.compile(f"(?P<before>{_DATE_SHAPE})?(?P<zone>{ZONE_NAME})?(?P<after>{_DATE_SHAPE})?")
_DEGREES = f"(?:{_any_of('degrees')})?"
_QUALIFIERS = {
    "depth": f"{_any_of('km', 'm', 'mi', 'ft')}|negative",
    "latitude": f"{_DEGREES}({_any_of('north', 'south')})?{_DEGREES}|wgs84",
    "longitude": f"{_DEGREES}({_any_of('east', 'west')})?{_DEGREES}|wgs84",
    "magnitude": f"m[a-z]?|{'|'.join(_MAGNITUDE_TYPES)}",
    "time": _TIME_QUALIFIER.pattern,
    "date": _TIME_QUALIFIER.pattern,
    "hour": ZONE_NAME,
    "second": "s",
}
_BACKWARDS = re.compile(f"{_DEGREES}({_any_of('south', 'west')}){_DEGREES}")
_HEMISPHERE_FIRST = re.compile(f"({_any_of('north', 'south', 'east', 'west')})((?:lat|lon)[a-z]*)")
_TIME_AT_PLACE = re.compile(r"(?P<name>[\w ]+?) *[(\[](?P<place>[\w /-]+)[)\]]|(?P<at>[a-z ]+) (?P<of>date|time)")
_ZONE_FIRST = re.compile(f"({ZONE_NAME})((?:origin)?(?:date)?(?:time)?)")
_SAYS_TIME = re.compile("^(utc|gmt|jst|bjt)|time|hora|heure|zeit|[时時]")
_UNKNOWN_ZONE = re.compile(
    r"(?!text|int)[a-z]{2,3}t|(?!orig|centroid|event)[a-z ]+ time|(hora|heure) (?!.*orig)[a-z ]+"
)
_PLURAL = re.compile(r"([a-z]s|[A-Z]S)\W*$")


@dataclass(frozen=True, slots=True)
class Column:
    """A column has a place and a header in its table, and the role, name and qualifier that the header means."""

    index: int
    header: str
    role: str
    name: str
    qualifier: str = ""

    @property
    def unit(self) -> str:
        """The unit of a depth is km, m, mi or ft."""
        return next((unit for unit in ("m", "mi", "ft") if self.qualifier in QUALIFIERS[unit]), "km")

    @property
    def counts_backwards(self) -> bool:
        """The header of a latitude or a longitude says that its figures are degrees south or west."""
        return bool(_BACKWARDS.fullmatch(self.qualifier) or _BACKWARDS.fullmatch(self.name))

    @property
    def magnitude_type(self) -> str:
        return _MAGNITUDE_TYPES.get(self.name) or _MAGNITUDE_TYPES.get(self.qualifier, "")

    @property
    def date_order(self) -> times.DateOrder:
        match = _TIME_QUALIFIER.fullmatch(self.qualifier)
        shape = (match and (match["before"] or match["after"])) or ""
        return "dmy" if re.match("d+-?m", shape) else "mdy" if re.match("m+-?d", shape) else None

    @property
    def zone_name(self) -> str:
        """This is what the header says of its zone, which may be no more than IST or "local"."""
        match = _TIME_QUALIFIER.fullmatch(self.qualifier)
        return (match and match["zone"]) or (self.qualifier if "/" in self.qualifier else "")

    @property
    def zone(self) -> tzinfo | None:
        return times.read_zone(self.zone_name) if "/" in self.zone_name else times.offset(self.zone_name)


Columns = dict[str, list[Column]]
"""Each role that is present has its columns, the preferred first."""


def normalised(header: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", header[:MAX_TEXT]).casefold())


@lru_cache(maxsize=1024)
def meaning(header: str) -> tuple[str, str, str] | None:
    """Return the role, the name and the qualifier that a header stands for, or None if it is unknown."""
    text = re.sub(r"[^\w+:°-]|_", "", folded(header[:MAX_TEXT]))
    # Alone, a word such as "local" or "est" is as likely to head something else.
    if (match := _ZONE_FIRST.fullmatch(text)) and (match[2] or _SAYS_TIME.search(text)):
        text = (match[2] or "time") + match[1]
    elif match := _HEMISPHERE_FIRST.fullmatch(text):
        text = match[2] + match[1]
    for cut in range(min(len(text), _LONGEST_NAME), 0, -1):
        name, qualifier = text[:cut].translate(_NO_SIGNS), text[cut:]
        if name in _ROLES and not (qualifier and len(name) == 1):
            role = _ROLES[name][0]
            if role == "latitude" and qualifier == "s" and _PLURAL.search(header):
                return None  # LatitudeS is south, but "lats" may be only a plural.
            if not qualifier or re.fullmatch(_QUALIFIERS.get(role, ""), qualifier):
                return role, name, qualifier
    return _time_at_place(header)


def _time_at_place(header: str) -> tuple[str, str, str] | None:
    """Read a header that names its zone by a city, such as Time (Asia/Tokyo), Hora (Lima) or Sydney Time.

    A zone that is not known, as in Time (VUT), counts as local.
    """
    if not (match := _TIME_AT_PLACE.fullmatch(folded(header[:_LONGEST_HEADER]).strip())):
        return None
    name = normalised(match["name"] or match["of"])
    if name not in _ROLES or _ROLES[name][0] not in ("date", "time"):
        return None
    zone = _zones_by_place().get(normalised(match["place"] or match["at"]))
    if not zone and _UNKNOWN_ZONE.fullmatch(match["place"] or ""):
        zone = "local"
    return (_ROLES[name][0], name, zone) if zone else None


@cache
def _zones_by_place() -> dict[str, str]:
    zones = sorted(zone for zone in available_timezones() if zone.split("/")[0] in _CONTINENTS)
    return {normalised(name): zone for zone in zones for name in (zone, zone.rpartition("/")[2])}


def identify(headers: Sequence[str], choices: tuple[str, ...] = ()) -> Columns:
    """Find the role of each header. Of the `choices` from --columns, HEADER=NAME gives a column another name."""
    return dict(_identify(tuple(header[:_LONGEST_HEADER] for header in headers), choices))


@lru_cache(maxsize=64)
def _identify(headers: tuple[str, ...], choices: tuple[str, ...]) -> Columns:
    renames = {normalised(old): new for old, equals, new in (choice.rpartition("=") for choice in choices) if equals}
    for name in renames.values():
        if normalised(name) and not meaning(name):
            raise QuakeshadeError(f"--columns does not know the name {quoted(name)}; use one of {', '.join(COLUMNS)}")
    found: list[tuple[tuple[int, int], Column]] = []
    previous = ""
    keys = [*map(normalised, headers), ""]
    for index, header in enumerate(headers):
        key, role = keys[index], _FOLLOWING.get(previous, "")
        before_minutes = keys[index + 1] in SHORT_NAMES["minute"] or keys[index + 1] in COLUMNS["minute"]
        if key in renames:
            known = _renamed(header, renames[key])
        elif key in SHORT_NAMES.get(role, ()) and (previous != "date" or before_minutes):
            known = role, role, ""
        else:
            known = meaning(header)
        if known and known[0] == "time" and previous == "day" and keys[index + 1] in COLUMNS["minute"]:
            known = "hour", "hour", known[2]  # Hora is a time of day, or its hour.
        previous = known[0] if known else ""
        if known:
            column = Column(index, header.strip(), *known)
            found.append(((-1, 0) if key in renames else _rank(column), column))
        elif key not in renames:
            found += [((len(_ROLES), 0), Column(index, header.strip(), *each)) for each in _pair(header)]
    columns: Columns = {}
    for _, column in sorted(found, key=lambda ranked: ranked[0]):
        columns.setdefault(column.role, []).append(column)
    if len(types := columns.get("type", [])) > 1 and "magnitude" in columns and "magnitude_type" not in columns:
        for column in types[1:]:  # The ISC has the event's TYPE, and another beside the magnitude.
            if column.name == "type" and abs(column.index - columns["magnitude"][0].index) == 1:
                columns["magnitude_type"] = [replace(column, role="magnitude_type")]
    # Of a local time and one with a zone, take the latter; but never with the local date.
    timed = [columns[role] for role in ("date", "time") if role in columns]
    if all(any(column.zone for column in each) for each in timed):
        for each in timed:
            each.sort(
                key=lambda column: (normalised(column.header) not in renames, not column.zone, "/" in column.qualifier)
            )
    for each in timed:
        if not any(column.zone for column in each):
            each.sort(key=lambda one: one.zone_name in QUALIFIERS["local"] and normalised(one.header) not in renames)
    return columns


def _pair(header: str) -> list[tuple[str, str, str]]:
    """Return both meanings of a header such as Latitude / Longitude, whose cells hold two figures each."""
    found = [known for part in re.split("[/,]", header) if (known := meaning(part))]
    return found if sorted(known[0] for known in found) == ["latitude", "longitude"] else []


def _rank(column: Column) -> tuple[int, int]:
    """Rank a column among those of its role: by its name, and then Magnitude (Mw) before Magnitude (ML)."""
    is_typed = column.role == "magnitude" and column.qualifier in _MAGNITUDE_TYPES
    return _ROLES[column.name][1], _ROLES[column.qualifier][1] if is_typed else 0


def _renamed(header: str, name: str) -> tuple[str, str, str] | None:
    """Return what the new name means. It does not undo a hemisphere, nor does an order of dates undo a zone."""
    old, new = meaning(header), meaning(name)
    if new and not (old or new[2]):
        return new[0], new[1], _qualifier_among_words(header, new[0])
    if not (old and new and old[0] == new[0]):
        return new
    if old[0] in ("latitude", "longitude") and not new[2]:
        return old
    if new[2] in ("dmy", "mdy"):
        return new[0], new[1], new[2] + Column(0, header, *old).zone_name
    return new


def _qualifier_among_words(header: str, role: str) -> str:
    """Find the hemisphere, the unit or the zone that an unfamiliar header names, as in EpiLatS or Z (m)."""
    spaced = folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", header)).replace("_", " ")
    kinds = {"latitude": ("south",), "longitude": ("west",), "depth": ("m", "mi", "ft")}.get(role)
    words = _any_of(*kinds) if kinds else ZONE_NAME if role in ("date", "time", "hour") else None
    match = words and re.search(rf"(?<![a-z])({words})(?![a-z])", spaced)
    return match[1] if match and match[1] != spaced else ""


def missing(columns: Columns) -> list[str]:
    """List the roles that a record cannot do without and that these columns lack."""
    dated = "time" in columns or "date" in columns or {"year", "month", "day"} <= columns.keys()
    dated = dated or {"year", "day_of_year"} <= columns.keys()
    return [role for role in ("time", "latitude", "longitude") if not (dated if role == "time" else role in columns)]


def known_layout(headers: Sequence[str]) -> tuple[str, tzinfo] | None:
    """Return the name of the agency's layout that has these headers, and the zone that it uses without saying so."""
    names = {normalised(header) for header in headers}
    for layout in LAYOUTS:
        if all(any(fnmatchcase(name, pattern) for name in names) for pattern in layout["columns"]):
            return layout["name"], times.read_zone(layout["zone"])
    return None
