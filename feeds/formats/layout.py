"""A row of named values becomes a Report here, whether it is from a table, FDSN text or an agency's JSON."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import partial
from operator import itemgetter
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import native, times, values
from feeds.formats.columns import Column, Columns, meaning, normalised
from feeds.formats.vocabulary import QUALIFIERS, WORDS
from feeds.report import Intensity, Report

HHMMSS = re.compile(r"(\d{1,6})((?:\.\d*)?)")
_REVIEWED = WORDS["reviewed"]
_CANCELLED = WORDS["cancelled"]
_NO_SECONDS = re.compile(r"(?<![\d:+-])\d\d?:\d\d(?![\d:])|分$")
_MAGNITUDE_TYPE = re.compile(r"m(?!ine)\w{0,4}\.?")
_HAS_DATE = re.compile(r"\d[-/年]\w+[-/月]|\d\.\d+\.\d|^\d{4}[ T]|^\d{8}")
_SPELLED_CLOCK = re.compile(
    r"(\d\d?)(?:[.h] ?(\d\d)[.m] ?(\d\d(?:[.,]\d+)?)s?| ?[h时時] ?(\d\d?)[m分]?)|(\d\d?)[时時](\d\d?)分([\d.]+)秒"
)
_DAY_ZERO = re.compile(r"(?:1899-12-3[01]|1900-01-0[01])[T ]")
"""A spreadsheet gives this date to a time of day."""
_PART_OF_A_DAY = re.compile(r"0[.,]\d{3,}")
_TYPE_IN_CELL = re.compile(r"[Mm][A-Za-z]{1,4}")
_PAIR = re.compile(r"\(?([-+]?[\d.]+ ?°? ?[a-z]{0,2})(?: *[,;/] *| +)([-+]?[\d.]+ ?°? ?[a-z]{0,2})\)?")
_JOINED = {
    "latitude": (("latitude_minutes", "°", "'"), ("latitude_seconds", "", '"')),
    "longitude": (("longitude_minutes", "°", "'"), ("longitude_seconds", "", '"')),
}
"""A figure goes on in these columns, each of which is joined to it between two signs."""
_UNSIGNED = re.compile(r"\+?\d[^a-z北南东西]*")
_KM_EACH = {"mi": 1.609344, "ft": 0.0003048}
_ALWAYS = ("id", "latitude", "longitude", "depth", "magnitude_type", "place", "type")
_HEMISPHERES = ("north_south", "east_west")
_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d+")
_RARE = {"status", "test", "cancelled", "updated", "aliases", "mmi", "rake", "details"}


class Layout:
    """A layout reads the rows of one table, or the JSON records that share one set of keys."""

    def __init__(
        self, columns: Columns, zone: tzinfo, order: times.DateOrder = None, unknown: Sequence[tuple[str, str]] = ()
    ) -> None:
        self.columns = columns
        self.met_zoneless_time = False
        self.clock_digits = 0
        """The times of day are plain numbers of so many digits, from which a spreadsheet drops the leading zeros."""
        self.zone_column: Column | None = None
        """This column names the zone of each row's time."""
        self.header_zone = ""
        """The header names the zone by this abbreviation, which `zone` settles."""
        self._zone, self._order = zone, order
        self._settled = None if zone is UTC else zone
        # A row ends with one more cell, an empty one, which stands in for every column that the table lacks.
        self._at = {role: found[0].index for role, found in columns.items()}
        self._always = itemgetter(*(self._at.get(role, -1) for role in _ALWAYS))
        self._split = itemgetter(*(self._at.get(role, -1) for role in ("hour", "minute", "second")))
        self._magnitudes = [(column.index, column.magnitude_type) for column in columns.get("magnitude", ())]
        self._agencies = [column.index for column in columns.get("agency", ())]
        self.read_depth: Callable[[Any], float | None] = values.depth
        if "depth" in columns and columns["depth"][0].unit == "m":
            self.read_depth = values.depth_from_metres
        elif "depth" in columns and columns["depth"][0].qualifier == "negative":
            self.read_depth = values.depth_from_height
        elif "depth" in columns and columns["depth"][0].unit in _KM_EACH:
            self.read_depth = partial(values.depth_from_unit, _KM_EACH[columns["depth"][0].unit])
        self._latitude, self._longitude = (
            partial(_backwards, read) if role in columns and columns[role][0].counts_backwards else read
            for role, read in (("latitude", values.latitude), ("longitude", values.longitude))
        )
        self._has_hemispheres = not columns.keys().isdisjoint(_HEMISPHERES)
        self._joined = [
            (self._at[role], self._at[part], before, after)
            for role, parts in _JOINED.items()
            for part, before, after in parts
            if part in columns
        ]
        self._paired = 0
        """One cell holds the position: 1 if its latitude comes first, and -1 if its longitude does."""
        if "latitude" in columns and self._at["latitude"] == self._at.get("longitude"):
            first = meaning(re.split("[/,]", columns["latitude"][0].header)[0])
            self._paired = -1 if first and first[0] == "longitude" else 1
        self._has_rare = not _RARE.isdisjoint(columns)
        self._exported = {"catalog", "details", "status", "magnitude_type"} <= columns.keys()
        dated_by = columns.keys() & {"date", "day", "day_of_year", "time", "hour"}
        self._whole_time = self._at.get("time", self._at.get("date")) if dated_by in ({"time"}, {"date"}) else None
        self._placeholders = [
            (column.index, placeholder) for name, placeholder in unknown for column in self.called(name)
        ]

    def called(self, name: str) -> list[Column]:
        """Return the column with this header, or else the columns of the role that the name stands for."""
        exact = [
            column
            for found in self.columns.values()
            for column in found
            if normalised(column.header) == normalised(name)
        ]
        return exact or self.columns.get((meaning(name) or ("",))[0], [])

    def read(self, cells: list[Any], catalog: str) -> Report:
        """Read a row, which has one cell a column and then an empty one."""
        hidden = {index for index, placeholder in self._placeholders if _same(cells[index], placeholder)}
        if not hidden:
            return self._read(cells, catalog)
        report = self._read(["" if index in hidden else cell for index, cell in enumerate(cells)], catalog)
        with suppress(ValueError):  # Keep the identifier that it has without --unknown, so a second import corrects.
            if self._at.get("id") not in hidden:
                return dataclasses.replace(report, event_id=self._read(cells, catalog).event_id)
        return report

    def _read(self, cells: list[Any], catalog: str) -> Report:
        if self._exported:
            cells = [cell.removeprefix("'") if isinstance(cell, str) else cell for cell in cells]
        if self._joined:
            cells = list(cells)
            for index, part, before, after in self._joined:
                if not values.is_blank(cells[part]):
                    whole, rest = cells[index].strip().rstrip("°"), cells[part].strip().replace(",", ".")
                    cells[index] = f"{whole}{before}{rest}{after}"
        event_id, latitude, longitude, depth, magnitude_type, place, event_type = self._always(cells)
        if self._paired:
            latitude, longitude = _halves(latitude)[:: self._paired]
        event_id, event_type, magnitude_type = map(values.text, (event_id, event_type, magnitude_type))
        if not self._exported:
            event_id = _identifier(event_id)
        if magnitude_type.isdecimal() and not self._exported:
            magnitude_type = ""  # The IGN of Spain gives a code of its own.
        if event_type and "magnitude_type" not in self._at and _MAGNITUDE_TYPE.fullmatch(values.narrowed(event_type)):
            magnitude_type, event_type = event_type, ""  # AFAD calls the magnitude's type just "type".
        event_type = values.event_type(event_type)
        fields = self._rare(cells, event_id) if self._has_rare else {}
        if event_type in values.WITHDRAWN_TYPES:
            fields["cancelled"] = True
        elif event_type in values.TEST_WORDS and not self._exported:
            fields["test"] = True

        magnitude, implied = None, ""
        for index, implied_type in self._magnitudes:
            if (size := values.magnitude(cells[index])) is not None and (size or magnitude is None):
                magnitude, implied = size, implied_type
                if not (implied or magnitude_type) and len(cell := str(cells[index])) > 4:
                    implied = "".join(_TYPE_IN_CELL.findall(cell[:40])[:1])
                if size:  # Beside another magnitude, 0 is a blank.
                    break
        agency = ""
        for index in self._agencies:
            if agency := values.text(cells[index]):
                break
        depth = self.read_depth(depth)

        if event_id and fields.get("cancelled") and (values.is_blank(latitude) or values.is_blank(longitude)):
            origin_time = latitude = longitude = None
        else:
            moment = self._moment(cells)
            if "half_of_day" in self._at and moment.hour:
                moment = moment.replace(
                    hour=times.hour_of_day(moment.hour, values.text(cells[self._at["half_of_day"]]))
                )
            if moment.tzinfo is None and (self.zone_column or self.header_zone):
                moment = moment.replace(tzinfo=self._named_zone(cells, moment))
            origin_time = times.seconds(moment, self._zone)
            latitude, longitude = self._latitude(latitude), self._longitude(longitude)
            if self._has_hemispheres:
                north_south, east_west = (values.narrowed(cells[self._at.get(role, -1)]) for role in _HEMISPHERES)
                latitude = -abs(latitude) if north_south in QUALIFIERS["south"] else latitude
                longitude = -abs(longitude) if east_west in QUALIFIERS["west"] else longitude
            if moment.tzinfo is None:
                self.met_zoneless_time = True
            if origin_time % 60 == 0 and self._lacks_seconds(cells):
                fields["to_the_minute"] = True
            if not event_id:
                # From the time as written, so that importing again with --timezone corrects rather than doubles.
                as_written = origin_time if self._zone is UTC else times.seconds(moment)
                event_id = values.content_id(as_written, latitude, longitude, depth, magnitude)

        report = Report(
            catalog=(self._exported and values.text(cells[self._at["catalog"]])) or catalog,
            event_id=event_id,
            origin_time=origin_time,
            latitude=latitude,
            longitude=longitude,
            depth_km=depth,
            magnitude=magnitude,
            magnitude_type=magnitude_type or implied,
            place=values.text(place),
            event_type=event_type,
            agency=agency,
            **fields,
        )
        details = self._exported and cells[self._at["details"]]
        return native.with_details(report, details) if details else report

    def _named_zone(self, cells: list[Any], moment: datetime) -> tzinfo | None:
        name = values.text(cells[self.zone_column.index]) if self.zone_column else self.header_zone
        if values.is_blank(name) or times.COUNT_OF_MINUTES.fullmatch(name):
            return None
        with suppress(QuakeshadeError):
            if "/" in name or name[-1].isdigit():
                return times.read_zone(f"+{name}" if name[0].isdigit() else name)
        return times.zone_called(name.lower(), moment, self._settled)

    def _written(self, value: Any) -> datetime:
        return times.written(value, self._order, self._settled)

    def _moment(self, cells: list[Any]) -> datetime:
        at = self._at
        if self._whole_time is not None:
            return times.written(cells[self._whole_time], self._order, self._settled)
        clock = values.text(cells[at.get("time", -1)])
        if ":" not in clock and (match := _SPELLED_CLOCK.fullmatch(clock)):
            clock = ":".join(filter(None, match.groups()))
        elif match := _DAY_ZERO.match(clock):
            clock = clock[match.end() :]
        if _HAS_DATE.search(clock, 0, 40):
            return self._written(clock)
        if "date" in at:
            dated = self._written(cells[at["date"]])
            if dated.time() != time.min and "time" not in at:
                return dated
            day = dated.date()
        elif {"year", "month", "day"} <= at.keys():
            day = times.split_date(cells[at["year"]], cells[at["month"]], cells[at["day"]])
        elif {"year", "day_of_year"} <= at.keys():
            day = times.ordinal_date(cells[at["year"]], cells[at["day_of_year"]])
        else:
            return self._written(clock)
        if "time" not in at or (":" not in clock and "hour" in at):
            return times.at_clock(day, *self._split(cells))
        if values.is_blank(clock):
            raise ValueError("it has no time of day")
        if not self.clock_digits and _PART_OF_A_DAY.fullmatch(clock):
            return datetime.combine(day, time.min) + timedelta(0, round(float(clock.replace(",", ".")) * 86_400, 2))
        if self.clock_digits and (match := HHMMSS.fullmatch(clock)):
            clock = match[1].zfill(self.clock_digits) + match[2]
        text = f"{day}T{clock}" if ":" in clock else f"{day.isoformat().replace('-', '')}T{clock}"
        moment = times.written(text, None, self._settled)
        if self._seconds_apart(clock):
            return moment + timedelta(0, values.number(cells[at["second"]], "second") or 0)
        return moment

    def _seconds_apart(self, clock: str) -> bool:
        """Tell whether a time of day has only hours and minutes, and the next column its seconds."""
        is_next = self._at.get("second") == self._at["time"] + 1
        return is_next and (self.clock_digits == 4 or clock.count(":") == 1)

    def _lacks_seconds(self, cells: list[Any]) -> bool:
        at = self._at
        if "time" in at and self._seconds_apart(str(cells[at["time"]])):
            return values.is_blank(cells[at["second"]])
        if "time" in at or "minute" not in at:
            return bool(_NO_SECONDS.search(values.narrowed(cells[at.get("time", at.get("date", -1))])[:100]))
        return values.is_blank(cells[at.get("second", -1)]) and not values.is_blank(cells[at["minute"]])

    def _rare(self, cells: list[Any], event_id: str) -> dict[str, Any]:
        at = self._at
        status = {str(cells[column.index]).strip().lower() for column in self.columns.get("status", ())}
        fields: dict[str, Any] = {
            "reviewed": not _REVIEWED.isdisjoint(status),
            "cancelled": not _CANCELLED.isdisjoint(status)
            or ("cancelled" in at and values.flag(cells[at["cancelled"]])),
            "test": not values.TEST_WORDS.isdisjoint(status) or ("test" in at and values.flag(cells[at["test"]])),
        }
        if updated := cells[at.get("updated", -1)]:
            with suppress(ValueError):  # An unreadable one is unknown, and costs nothing else.
                fields["updated_time"] = times.instant(updated, self._zone)
        if "aliases" in at:
            names = (name.strip() for name in values.text(cells[at["aliases"]]).split(","))
            fields["aliases"] = tuple(name for name in names if name and name != event_id)
        with suppress(ValueError):  # Roman numerals, say: not worth the record.
            if "mmi" in at and (mmi := values.number(cells[at["mmi"]], "intensity")) and 1 <= mmi <= 12:
                fields["max_intensity"] = Intensity("mmi", mmi)
            if "rake" in at and "strike" in at and "dip" in at:  # A strike alone is that of an error ellipse.
                plane = {f"{role}_deg": values.number(cells[at[role]], role) for role in ("strike", "dip", "rake")}
                fields |= {} if None in plane.values() else plane
        return fields


def _backwards(read: Callable[[Any], float], cell: Any) -> float:
    """Read degrees south or west. A minus or a hemisphere's letter in the cell is not applied a second time."""
    return 0 - read(cell) if _UNSIGNED.fullmatch(values.narrowed(cell)) else read(cell)


def _halves(position: Any) -> tuple[str, str]:
    if not (match := _PAIR.fullmatch(values.narrowed(position)[:80])):
        raise ValueError(f"position {values.quoted(position)} is not two figures with decimal points")
    return match[1], match[2]


def _identifier(text: str) -> str:
    """Return the id, or "" if none. A spreadsheet writes 178 as 178.0, and rounds a long number until many share it."""
    if values.is_blank(text) or ("+" in text and _ROUNDED.fullmatch(text)):
        return ""
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def _same(cell: Any, placeholder: str) -> bool:
    try:
        return values.number(cell, "") == values.number(placeholder, "")
    except ValueError:
        return str(cell).strip().casefold() == placeholder.casefold()
