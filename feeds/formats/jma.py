"""The Japan Meteorological Agency's hypocentre records have 96 columns, Japanese time and implied decimal points."""

import re

from feeds.formats import explanation, times, values
from feeds.formats.source import RawInput, Records, attempt
from feeds.report import Report

_RECORD = re.compile(r"^[A-Z][12]\d{3}[01]\d[0-3]\d[0-2]\d[0-6]\d[ \d]{8}[-\d ]{7}[ \d]{4}[-\d ]{8}", re.MULTILINE)


def recognises(head: str) -> bool:
    return bool(_RECORD.search(head, 0, 500))


def read(source: RawInput) -> Records:
    explanation.tell("format", "JMA's hypocentre records, in UTC+9")
    return (attempt(number, _report, line.rstrip("\n").ljust(96), source.catalog) for number, line in source.lines())


def _report(line: str, catalog: str) -> Report:
    if not _RECORD.match(line):
        raise ValueError("it is not a JMA hypocentre record")
    day = times.split_date(line[1:5], line[5:7], line[7:9])
    time = times.seconds(times.at_clock(day, line[9:11], line[11:13], _hundredths(line[13:17])), times.JAPAN)
    latitude = values.latitude(_degrees(line[21:24], line[24:28]))
    longitude = values.longitude(_degrees(line[32:36], line[36:40]))
    depth_km, magnitude = values.depth(_hundredths(line[44:49])), _magnitude(line[52:54])
    return Report(
        catalog=catalog,
        event_id=values.content_id(time, latitude, longitude, depth_km, magnitude),
        origin_time=time,
        latitude=latitude,
        longitude=longitude,
        depth_km=depth_km,
        magnitude=magnitude,
        place=values.text(line[68:92]),
        agency="JMA" if line[0] == "J" else "",
    )


def _hundredths(field: str) -> float | None:
    """Read a field whose last two columns are decimals, and are blank where the value is whole."""
    if field.isspace():
        return None
    return values.number(f"{field[:-2].replace(' ', '')}.{field[-2:].replace(' ', '0')}", "a field")


def _degrees(whole: str, minutes: str) -> float | None:
    """Read degrees and minutes. The sign may stand apart from the digits."""
    if (degrees := values.number(whole.replace("-", " "), "degrees")) is None:
        return None
    return round((degrees + (_hundredths(minutes) or 0) / 60) * (-1 if "-" in whole else 1), 6)


def _magnitude(field: str) -> float | None:
    """Read tenths of a unit. Below zero the first column is -, A, B or C for 0, -1, -2 or -3."""
    whole = {"-": "-0", "A": "-1", "B": "-2", "C": "-3"}.get(field[0], field[0])
    return None if field.isspace() else values.magnitude(f"{whole}.{field[1]}")
