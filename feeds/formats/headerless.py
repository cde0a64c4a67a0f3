"""These formats fix the order of their columns, and so need no header."""

import re
from dataclasses import dataclass

from feeds.formats.delimited import BLANKS

_NUMBER = r"(?:-?\d+\.?\d*(?:e[-+]?\d+)?|nan)"
_WHOLE = r"(?:\.0*)?"
_LATITUDE = r"-?(?:[0-8]?\d(?:\.\d*)?|90(?:\.0*)?)"
_MONTH_DAY = rf"(?:0?[1-9]|1[0-2]){_WHOLE}\s+(?:[0-2]?\d|3[01]){_WHOLE}"
_HOUR_MINUTE = rf"(?:[01]?\d|2[0-4]){_WHOLE}\s+[0-6]?\d{_WHOLE}"


@dataclass(frozen=True, slots=True)
class FixedOrder:
    """A format without a header is known by the shape of a line, which implies its separator and columns."""

    name: str
    shape: str
    separator: str
    columns: str
    header: str = ""
    """The format may have this header, written without spaces or case, which names fewer columns than its rows have."""


_FORMATS = (
    FixedOrder(
        "ZMAP",
        rf"-?[0-3]?\d?\d(?:\.\d*)?\s+{_LATITUDE}\s+[12]\d{{3}}(?:\.\d*)?\s+{_MONTH_DAY}(?:\s+{_NUMBER}){{2}}"
        rf"\s+{_HOUR_MINUTE}(?:\s+{_NUMBER}){{0,4}}",
        BLANKS,
        "longitude latitude year month day magnitude depth hour minute second",
    ),
    FixedOrder(
        "hypoDD",
        rf"\d+\s+{_LATITUDE}(?:\s+\S+){{8}}\s+\d{{4}}\s+{_MONTH_DAY}\s+{_HOUR_MINUTE}(?:\s+\S+){{9}}",
        BLANKS,
        "id latitude longitude depth - - - - - - year month day hour minute second magnitude",
    ),
    FixedOrder(
        "SCEDC",
        rf"\d{{4}}/\d\d/\d\d\s+[\d:.]+\s+[a-z]{{2}}\s+[a-z]\s+{_NUMBER}\s+[a-z]+(?:\s+{_NUMBER}){{3}}\s+[a-z]\s+\d+.*",
        BLANKS,
        "date time(UTC) type - magnitude magtype latitude longitude depth - id",
    ),
    FixedOrder(
        "the catalogue of the National Observatory of Athens",
        rf"[12]\d{{3}}\s+[a-z]{{3}}\s+[0-3]?\d\s+{_HOUR_MINUTE}\s+[0-6]?\d\.\d+\s+{_LATITUDE}(?:\s+{_NUMBER}){{3}}",
        BLANKS,
        "year month day hour(UTC) minute second latitude longitude depth ML",
        "datetimelatlongdepthmagnitude",
    ),
    FixedOrder(
        "FDSN text",
        r"[^|]*\|\s*\d{4}-\d\d-\d\dT[^|]*(?:\|[^|]*){11,12}",
        "|",
        "id time(UTC) latitude longitude depth author - contributor - magtype magnitude - place type",
    ),
)


def fixed_order(line: str) -> FixedOrder | None:
    text = line.strip()[:1000]
    return next((each for each in _FORMATS if re.fullmatch(each.shape, text, re.IGNORECASE)), None)
