"""This module reads numbers and words as catalogues write them, or raises a ValueError that quotes them."""

import hashlib
import re
import struct
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import isfinite
from typing import Any

from feeds.formats.vocabulary import QUALIFIERS, WORDS
from feeds.report import Intensity, Ring, RupturePlane, Scale

HIGHEST_KM, DEEPEST_KM = -10.0, 900.0
MAX_TEXT = 2000
"""Text is cut to this many characters, since normalising a run of accents takes the square of its length."""
WITHDRAWN = "not existing"
"""QuakeML, and the formats that borrow its types, cancel an event by this type."""
WITHDRAWN_TYPES = (WITHDRAWN, "duplicate")
"""These types cancel a record. A duplicate is one that its agency has given up for another of the same event."""
TEST_WORDS = WORDS["test"]

_UNKNOWN = WORDS["unknown"]
_DECIMAL = re.compile(r"\s*-?\d+(\.\d*)?\s*")
_BESIDE_MAGNITUDE = r"^m[a-z]{0,4}[ =:]*|(?<=\d)[ (\[-]{0,3}(m[a-z]{0,4}|级|sr|[vdjw])[)\]]?$"
"""A magnitude's type may stand before or after it. The JMA gives it as one letter."""
_HEMISPHERES = {name: side[0] for side in ("north", "south", "east", "west") for name in QUALIFIERS[side]}
_HEMISPHERE_NAME = re.compile("[a-z]{2,}$")
_NINES = re.compile(r"-?9+\.[09]+")
_DEGREES = re.compile(
    r"([nsew]?)\s*([-+]?[\d.,]+)"
    r"(?:\s*[°º˚:\s]\s*(\d[\d.,]*)(?:\s*['′’´:\s]\s*(\d[\d.,]*))?)?[°º˚'′’´\"″”\s]*([nsew]?)"
)
# Controls, direction overrides, byte-order marks, and what neither UTF-8 nor XML can hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]+")
_NARROW = {wide: wide - 0xFEE0 for wide in range(ord("！"), ord("～") + 1)} | {ord("−"): ord("-")}
_CHINESE_DEGREES = str.maketrans("北南东西度分秒", "nsew°′″", "纬经")
_SHINDO = {"0": 0.0, "1": 0.5, "2": 1.5, "3": 2.5, "4": 3.5, "5-": 4.5, "5+": 5.0, "6-": 5.5, "6+": 6.0, "7": 6.5}
_SCALES: dict[str, Scale] = {
    "mmi": "mmi",
    "mercalli": "mmi",
    "modified mercalli": "mmi",
    "china": "china",
    "chinese": "china",
    "shindo": "shindo",
    "jma": "shindo",
}
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_TRUE, _FALSE = ("true", "yes", "1", "1.0"), ("false", "no", "0", "0.0")
_TYPE_CODES = {
    code: name
    for name, codes in {
        "earthquake": "ke se de fe eq 地震 天然地震",
        "quarry blast": "qb quarry",
        "rock burst": "kr sr",
        "induced or triggered event": "ki si",
        "mining explosion": "km sm",
        "chemical explosion": "kh sh",
        "experimental explosion": "kx sx",
        "nuclear explosion": "kn sn",
        "landslide": "ls",
    }.items()
    for code in codes.split()
}
_pack_content = struct.Struct("<5d").pack

may_mark_thousands = re.compile(r"\s*-?[1-9]\d{0,2},\d{3}\s*").fullmatch
"""It tells whether the comma in a figure could as well mark thousands as decimals."""
is_row_number = re.compile(r"[0-9]{1,6}").fullmatch
"""It tells whether an identifier may be no more than a record's place in its file."""


def may_revise(event_id: str, shift_s: float) -> bool:
    """Tell whether two origin times this far apart, under one identifier, can be those of one earthquake."""
    return abs(shift_s) <= (60 if is_row_number(event_id) else 3600)


def quoted(value: object) -> str:
    """Make a value short and harmless enough for a one-line message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."


def text(value: Any) -> str:
    """Read one line of plain text, safe to print and to store."""
    if value.__class__ is str:
        if value.isascii() and len(value) <= MAX_TEXT and value.isprintable():
            return value.strip()
        value = value.strip()[:MAX_TEXT]
        printable = value if value.isprintable() else _UNPRINTABLE.sub(" ", value)
        return unicodedata.normalize("NFC", printable)[:MAX_TEXT].strip()
    if value is None:
        return ""
    if isinstance(value, int | float):
        return str(value)
    raise ValueError(f"{quoted(value)} is not text")


def narrowed(value: Any) -> str:
    """Put text in lower case, with ASCII for the true minus and a Chinese or Japanese keyboard's full-width forms."""
    return str(value).translate(_NARROW).strip().lower()


def is_blank(value: Any) -> bool:
    """Tell whether this is one of the usual ways to write that nothing is known."""
    return value is None or str(value).strip().lower() in _UNKNOWN


def flag(value: Any) -> bool:
    return narrowed(value) in _TRUE


def boolean(value: Any) -> bool:
    """Read a flag as `flag` does, but raise for what is neither true, false nor blank."""
    if value.__class__ is bool:
        return value
    if not (is_blank(value) or narrowed(value) in _TRUE + _FALSE):
        raise ValueError(f"{quoted(value)} is not true or false")
    return flag(value)


def number(value: Any, name: str, unit: str = "") -> float | None:
    """Read a number, or None if it is blank. `unit` is a pattern for what may be written beside the figure."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        if is_blank(value):
            return None
        try:
            result = float(re.sub(unit, "", narrowed(value)[:MAX_TEXT]).replace(",", "."))
        except ValueError:
            raise ValueError(f"{name} {quoted(value)} is not a number") from None
    if isfinite(result) and value.__class__ is not bool:
        return result
    if result != result:
        return None
    raise ValueError(f"{name} {quoted(value)} is not a number")


def integer(value: Any, name: str) -> int | None:
    result = number(value, name)
    if result is not None and not (result.is_integer() and abs(result) < 2**53):
        raise ValueError(f"{name} {quoted(value)} is not a whole number")
    return None if result is None else int(result)


def latitude(value: Any) -> float:
    degrees = _degrees(value, "latitude", "ns")
    if not -90 <= degrees <= 90:
        raise ValueError(f"latitude {degrees:g} is outside -90 to 90")
    return degrees


def longitude(value: Any) -> float:
    degrees = _degrees(value, "longitude", "ew")
    if -180 <= degrees <= 180:
        return degrees
    if not -360 <= degrees <= 360:
        raise ValueError(f"longitude {degrees:g} is outside -360 to 360")
    return round(degrees - 360 if degrees > 0 else degrees + 360, 10)


def _degrees(value: Any, name: str, hemispheres: str) -> float:
    try:
        degrees = number(value, name)
    except ValueError:
        match = _DEGREES.fullmatch(_lettered(narrowed(value)[:40].translate(_CHINESE_DEGREES)))
        if not match or (side := match[1] + match[5]) not in ("", *hemispheres) or (side and "-" in match[2]):
            raise
        parts = [abs(number(part, name) or 0) for part in match.group(2, 3, 4) if part]
        is_run_together = len(parts) == 1 and not set(match[0]).isdisjoint("'′’´\"″”")
        may_be_a_clock = len(parts) > 1 and not side and set(match[0]).isdisjoint("°º˚'′’´")
        if (
            is_run_together
            or may_be_a_clock
            or any(part % 1 for part in parts[:-1])
            or any(part > 60 for part in parts[1:])
        ):
            raise ValueError(f"{name} {quoted(value)} is neither a number nor like 41°01'30\"N") from None
        degrees = sum(part / 60**order for order, part in enumerate(parts))
        return -degrees if side == hemispheres[1] or "-" in match[2] else degrees
    if degrees is None:
        raise ValueError(f"it has no {name}")
    return degrees


def _lettered(angle: str) -> str:
    """Turn a hemisphere's name after a figure into its letter."""
    return _HEMISPHERE_NAME.sub(lambda match: _HEMISPHERES.get(match[0], match[0]), angle)


def depth(value: Any) -> float | None:
    """Read a depth in kilometres, which F, G or * may mark as fixed. An impossible row of nines means unknown."""
    km = number(value, "depth", r"(km\.?|千米|公里|[fg*])$")
    if km is None or HIGHEST_KM <= km <= DEEPEST_KM:
        return km
    if _NINES.fullmatch(repr(km)):
        return None
    raise ValueError(f"a depth of {km:g} km is impossible")


def depth_from_height(value: Any) -> float | None:
    """Read a depth from kilometres that count upwards."""
    km = number(value, "depth", "km$")
    return None if km is None else depth(0 - km)


def depth_from_unit(km_each: float, value: Any) -> float | None:
    """Read a depth in miles or feet, to the metre."""
    if isinstance(value, str) and may_mark_thousands(value):
        raise ValueError(f"the comma in depth {quoted(value)} could mark decimals or thousands; save it without one")
    count = number(value, "depth", "(mi|ft)$")
    return None if count is None else depth(round(count * km_each, 3))


def depth_from_metres(value: Any) -> float | None:
    if isinstance(value, str) and may_mark_thousands(value):
        raise ValueError(f"the comma in depth {quoted(value)} could mark decimals or thousands; save it without one")
    metres = number(value, "depth", "[m米]$")
    if metres is None:
        return None
    # Moving the decimal point keeps the digits that were written; dividing by 1000 would not.
    digits = value.strip() if isinstance(value, str) and _DECIMAL.fullmatch(value) else f"{metres:f}"
    return depth(float(f"{digits}e-3"))


def magnitude(value: Any) -> float | None:
    """Read a magnitude. An impossible row of nines, such as -9.9, means unknown."""
    size = number(value, "magnitude", _BESIDE_MAGNITUDE)
    if size is None or -9 < size <= 10:
        return size
    if _NINES.fullmatch(repr(size)):
        return None
    raise ValueError(f"a magnitude of {size:g} is impossible")


@lru_cache(maxsize=256)
def event_type(name: str) -> str:
    """Spell a type as QuakeML does, where it has one. Any other type is kept, and no type at all is an earthquake."""
    words = " ".join(name.lower().replace("_", " ").split())
    return "earthquake" if is_blank(words) and words != "unknown" else _TYPE_CODES.get(words, words)


def shindo(value: Any) -> Intensity:
    """Read a class of the Japanese scale, such as 5- or 5弱."""
    lower_bound = _SHINDO.get(narrowed(text(value)).replace("弱", "-").replace("強", "+").removesuffix(".0"))
    if lower_bound is None:
        raise ValueError(f"{quoted(value)} is not a class of shindo")
    return Intensity("shindo", lower_bound)


def scale_named(name: Any) -> Scale:
    if not (scale := _SCALES.get(name) or _SCALES.get(narrowed(name))):
        raise ValueError(f"{quoted(name)} is not a scale of intensity")
    return scale


def intensity(scale_name: Any, value: Any) -> Intensity:
    """Read a level on a named scale. It is a number, a Roman numeral, or a class of shindo such as 5-."""
    scale = scale_named(scale_name)
    try:
        level = number(value, "intensity")
    except ValueError:
        if scale == "shindo":
            return shindo(value)
        if narrowed(value) not in _ROMAN:
            raise
        level = _ROMAN.index(narrowed(value)) + 1.0
    if level is None:
        raise ValueError("it has no intensity")
    return Intensity(scale, level)


def ring(corners: Iterable[Sequence[Any]]) -> Ring:
    points = []
    for corner in corners:
        east, north = corner[0], corner[1]
        # A ring can have very many corners, and nearly all of them need no more than this check.
        if east.__class__ is north.__class__ is float and -180.0 <= east <= 180.0 and -90.0 <= north <= 90.0:
            points.append((east, north))
        else:
            points.append((longitude(east), latitude(north)))
    if len(points) < 3:
        raise ValueError("a contour has fewer than three corners")
    return tuple(points)


def rupture_plane(corners: Iterable[Sequence[Any]]) -> RupturePlane:
    """Read the corners in order, without the repeat of the first that closes a polygon."""
    points = tuple((longitude(corner[0]), latitude(corner[1]), depth(corner[2]) or 0.0) for corner in corners)
    if len(points) % 2 and points[0] == points[-1]:
        points = points[:-1]
    if len(points) < 4 or len(points) % 2:
        raise ValueError("a rupture plane lacks matching top and bottom edges")
    return points


def content_id(time: float, latitude: float, longitude: float, depth_km: float | None, size: float | None) -> str:
    """Make an identifier for a record that has none. Stores hold these, so the recipe must never change."""
    content = _pack_content(
        time + 0.0,  # Adding zero makes -0.0 the same as 0.0.
        latitude + 0.0,
        longitude + 0.0,
        -999.0 if depth_km is None else depth_km + 0.0,
        -999.0 if size is None else size + 0.0,
    )
    return "q" + hashlib.blake2s(content, digest_size=8).hexdigest()
