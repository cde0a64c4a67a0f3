"""This module reads dates, times and zones as catalogues write them."""

import calendar
import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats.values import integer, is_blank, narrowed, number, quoted
from feeds.formats.vocabulary import AMBIGUOUS_ZONES, MONTHS, QUALIFIERS, ZONES, folded

DateOrder = Literal["dmy", "mdy"] | None

JAPAN = timezone(timedelta(hours=9))
CHINA = timezone(timedelta(hours=8))
TURKEY = timezone(timedelta(hours=3))

FAR_FUTURE = datetime(2100, 1, 1, tzinfo=UTC).timestamp()
COUNT_OF_MINUTES = re.compile(r"[-+]?(60|[1-9]\d[05])(\.0)?")
"""The USGS's tz is such a count, from UTC at the epicentre. It is not the zone of the time."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ZONELESS_EPOCH = _EPOCH.replace(tzinfo=None)
_EARLIEST, _LATEST = (datetime(year, 1, 2, tzinfo=UTC).timestamp() for year in (1, 9999))
_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([-+])(\d\d?)(?::?([0-5]\d))?)?")
HALF_OF_DAY = r"[ap]\. ?m\.?|[πμ]\.μ\.?|(?:" + "|".join(QUALIFIERS["am"] + QUALIFIERS["pm"]) + r")\.?"
"""This pattern matches AM or PM in any of our languages, once it has been folded."""
_CLOCK = re.compile(
    rf"(?P<date>.*?)(?:[\s,_]|(?<![a-z])t)*(?:(?<![a-su-z])(?P<half>{HALF_OF_DAY}))?\s*(?P<hour>\d\d?)[:时時](?P<minute>\d\d?)"
    rf"(?:[:分](?P<second>\d\d?(?:[.,]\d*)?)秒?|分)?\s*(?:(?P<meridiem>{HALF_OF_DAY})(?![a-z]))?"
    r"\s*\(?(?P<zone>[^()]*)\)?"
)
_COMPACT = re.compile(r"([12]\d{3}[01]\d[0-3]\d)[t _]?([0-2]\d)([0-6]\d)([0-6]\d(?:\.\d*)?)?(z|[-+][\d:]+|)")
_YEAR_LAST = re.compile(r"\s*(\d\d?)([-/. ])(\d\d?)\2\d{4}")


def read_zone(name: str) -> tzinfo:
    """Read an IANA name, or an offset such as +08:00 or UTC+8."""
    try:
        return offset(name.strip().lower()) or ZoneInfo(name.strip())
    except (ValueError, KeyError, OSError):
        raise QuakeshadeError(
            f"unknown time zone {quoted(name)}: give a name such as Asia/Shanghai, or an offset such as +08:00"
        ) from None


@lru_cache(maxsize=64)
def offset(text: str) -> tzinfo | None:
    """Return the zone that lower-case text such as z, jst, utc+8 or -03:30 stands for."""
    if not text or not (match := _OFFSET.fullmatch(text)):
        return read_zone(named) if (named := ZONES.get(text.replace(" ", ""))) else None
    ahead = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
    return timezone(-ahead if match[1] == "-" else ahead)


def zone_called(name: str, moment: datetime, settled: tzinfo | None) -> tzinfo:
    """Return the zone that a cell or a header names. One such as IST needs a `settled` zone that can be called so."""
    if zone := offset(name):
        return zone
    if not re.fullmatch("[a-z]{2,5}", name):
        raise ValueError("its zone is not UTC, an offset or a known name")
    meanings = AMBIGUOUS_ZONES.get(name, [])
    could_be = f"can be UTC{' or UTC'.join(meanings)}" if meanings else "is not a known one"
    if settled is None:
        raise OptionNeeded(f"the zone {name.upper()} {could_be}; say which it is with --timezone")
    if not meanings:
        return settled
    ahead = settled.utcoffset(moment) or timedelta()
    for wanted in (ahead, ahead - (settled.dst(moment) or timedelta())):  # Some keep to standard time all year.
        if any(read_zone(each).utcoffset(None) == wanted for each in meanings):
            return timezone(wanted)
    raise OptionNeeded(f"the zone {name.upper()} {could_be}, but not {settled}; correct --timezone")


def iso(time: float) -> str:
    moment = _ZONELESS_EPOCH + timedelta(0, time)
    return moment.isoformat("T", "microseconds" if moment.microsecond % 1000 else "milliseconds") + "Z"


def checked(time: float) -> float:
    """Return the same POSIX seconds, or raise if a calendar cannot show them."""
    if not _EARLIEST <= time <= _LATEST:
        raise ValueError("its time is outside the years 1 to 9998")
    return time


def seconds(moment: datetime, zone: tzinfo = UTC) -> float:
    """Convert a moment to POSIX seconds, in `zone` if it has none of its own."""
    if moment.tzinfo is None:
        moment = datetime.combine(moment, moment.time(), zone)
    return checked((moment - _EPOCH).total_seconds())


def could_be_seconds(count: float) -> bool:
    """Tell whether a count, taken for seconds, falls between the year 1 and the year 2100."""
    return _EARLIEST <= count <= FAR_FUTURE


def from_count(count: float, in_seconds: bool) -> datetime:
    """Convert POSIX seconds or milliseconds to a moment."""
    return _EPOCH + (timedelta(seconds=count) if in_seconds else timedelta(milliseconds=count))


def instant(value: Any, zone: tzinfo = UTC) -> float:
    return seconds(written(value, None, None if zone is UTC else zone), zone)


def written(value: Any, order: DateOrder = None, settled: tzinfo | None = None) -> datetime:
    """Read a time as it is written, with no zone unless it states one. `settled` decides what IST or CST means."""
    if value.__class__ is str and value[4:5] == "-" and value[13:14] == ":" and value[16:17] not in (".", ","):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    if isinstance(value, datetime):
        return value
    if is_blank(value):
        raise ValueError("it has no time")
    try:
        return _spelled(" ".join(narrowed(value)[:100].split()), order, settled)
    except OptionNeeded as error:
        raise OptionNeeded(f"in time {quoted(value)} {error}") from None
    except (ValueError, OverflowError) as error:
        raise ValueError(f"time {quoted(value)} cannot be read: {error}") from None


def _spelled(text: str, order: DateOrder, settled: tzinfo | None) -> datetime:
    if match := _CLOCK.fullmatch(text if text.isascii() else folded(text)):
        day, hour, minute, second, zone = match.group("date", "hour", "minute", "second", "zone")
        if half := match["meridiem"] or match["half"]:
            hour = hour_of_day(int(hour), half)
        zone = zone or _zone_among(day)
    elif match := _COMPACT.fullmatch(text):
        day, hour, minute, second, zone = match.groups()
    elif re.fullmatch(r"-?\d{9,}(\.\d*)?|\d{5}([.,]\d*)?", text):
        return _counted(float(text.replace(",", ".")))
    else:
        day, hour, minute, second, zone = text, 0, 0, 0, ""
    if zone.startswith((".", ",")):
        raise ValueError("a spreadsheet has cut it to minutes and seconds; save it again with the whole time shown")
    moment = at_clock(_day(day, order), hour, minute, second)
    return moment.replace(tzinfo=zone_called(zone.strip(), moment, settled)) if zone else moment


@lru_cache(maxsize=1024)
def _zone_among(day: str) -> str:
    """Find a zone that stands before the clock, with the date. A name of two letters might be a weekday's."""
    words = re.findall(r"[^\W\d_]{3,}", day)
    return next((word for word in words if word in ZONES or word in AMBIGUOUS_ZONES or word in ("utc", "gmt")), "")


def hour_of_day(hour: int, half: str) -> int:
    """Put an hour on the 24-hour clock, by a word such as PM. One that is there already stays as it is."""
    word = re.sub(r"\W", "", folded(half))
    if hour > 12 or word not in QUALIFIERS["am"] + QUALIFIERS["pm"]:
        return hour
    return hour % 12 + 12 * (word in QUALIFIERS["pm"])


def _counted(count: float) -> datetime:
    """Read a spreadsheet's days since 1900, or else POSIX seconds or milliseconds."""
    if 0 < count < 100_000:
        return datetime.combine(date(1899, 12, 30), _EPOCH.time()) + timedelta(milliseconds=round(count * 86_400_000))
    return from_count(count, in_seconds=could_be_seconds(count))


@lru_cache(maxsize=1024)
def _day(text: str, order: DateOrder) -> date:
    if text.startswith("-") or re.search(r"\bb\.?c|前", text):
        raise ValueError("it is before the year 1")
    if re.fullmatch(r"\d{8}(\.0)?|\d\d([,. ])\d{3}\2\d{3}", text):  # A spreadsheet takes it for a number.
        text = re.sub(r"\D", "", text)[:8]
        if not order:
            return date(int(text[:4]), int(text[4:6]), int(text[6:]))
        text = f"{text[:2]}/{text[2:4]}/{text[4:]}"
    numbers = re.findall(r"\d+", text)
    words = re.findall("[a-z]{3,}", folded(text))
    names = [month for word in words if (month := _month_named(word))]
    if len(names) + len(numbers) != 3 or len(names) > 1:
        raise ValueError("write it like 2023-02-06T01:17:34")
    if len(numbers[0]) > 2:
        return date(int(numbers[0]), names[0] if names else int(numbers[1]), int(numbers[-1]))
    if len(numbers[-1]) < 3:
        raise ValueError("its century is unknown; save the year with four digits")
    if names:
        return date(int(numbers[1]), names[0], int(numbers[0]))
    first, second, year = map(int, numbers)
    if not (order := order or date_order(text)) and first != second:
        raise ValueError("either the day or the month could come first")
    return date(year, first, second) if order == "mdy" else date(year, second, first)


def _month_named(word: str) -> int | None:
    return MONTHS.get(word[:4]) or MONTHS.get(word[:3])


def year_comes_last(value: Any) -> bool:
    return bool(_YEAR_LAST.match(str(value)))


def date_order(value: Any) -> DateOrder:
    """Return the only order that a date with the year last can have, if any. With dots, the day comes first."""
    if not (match := _YEAR_LAST.match(str(value))):
        return None
    return "mdy" if int(match[3]) > 12 else "dmy" if int(match[1]) > 12 or match[2] == "." else None


def split_date(year: Any, month: Any, day: Any) -> date:
    """Read a date whose year may be decimal. An unknown month or day, empty or 0 in old catalogues, becomes 1."""
    if (decimal_year := number(year, "year")) is None:
        raise ValueError("it has no year")
    try:
        named = isinstance(month, str) and month.strip()[:1].isalpha() and _month_named(folded(month[:20]).strip())
        return date(int(decimal_year), named or integer(month, "month") or 1, integer(day, "day") or 1)
    except (ValueError, OverflowError):
        raise ValueError(f"year, month and day {quoted((year, month, day))} are not a date") from None


def ordinal_date(year: Any, day: Any) -> date:
    """Read a date from its year and its day of that year, the first of which is 1."""
    first, count = split_date(year, 1, 1), integer(day, "day of the year") or 0
    if not 1 <= count <= 365 + calendar.isleap(first.year):
        raise ValueError(f"{first.year} has no day {quoted(day)}")
    return first + timedelta(count - 1)


def at_clock(day: date, hour: Any, minute: Any, second: Any) -> datetime:
    """Add a time of day. Hour 24, and minutes and seconds that rounding has let overflow, carry into the next unit."""
    hours, minutes, rest = number(hour, "hour") or 0, number(minute, "minute") or 0, number(second, "second") or 0
    if not (0 <= hours <= 24 and 0 <= minutes < 100 and -60 < rest < 100 and 1 < day.toordinal() < 3_652_000):
        raise ValueError(f"{hours:g}:{minutes:g}:{rest:g} on {day} is not a time")
    return datetime.combine(day, _EPOCH.time()) + timedelta(0, hours * 3600 + minutes * 60, round(rest * 1e6))
