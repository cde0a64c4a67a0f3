"""The [sites] table, and the file that it names. docs/sites.md explains each key and column."""

import logging
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from feeds.errors import QuakeshadeError
from feeds.formats import values
from monitor.config.errors import describe_errors
from monitor.config.intensity_class import class_label
from monitor.config.section import FilePath, Section
from monitor.config.shaking import Latitude, Longitude, Vs30
from monitor.config.site_columns import SiteColumns
from monitor.config.site_oddities import is_total, oddities
from monitor.config.site_table import WIDE_KM, BadRow, describe_bad_rows, listed, site_points, site_tables
from monitor.geofiles.place_table import UNREADABLE, PlaceRow, PlaceTable

logger = logging.getLogger(__name__)

Tell = Callable[[str], None]

MAX_SITES = 50_000
BROKEN_OFF = "it breaks off within its last line; save it again, ending with a line break"
_TEXT_COLUMNS = ("type", "alarm_at", "action", "contact", "phone")
_DIRECTION_MARKS = re.compile("[\u061c\u200b\u200e\u200f]")
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_WIDE = (
    f"shaking is judged only at the middle, which is over {WIDE_KM} km from an end; "
    "split it into shorter parts, or add the file as a layer too"
)
_NO_GROUND = "the Vs30 is not from 100 to 1500 m/s, and is not used"
_CUT_PHONE = "the phone was saved as a number, which drops a leading 0 or +; check it, and format that column as text"
_as_vs30: Callable[[object], float] = TypeAdapter(Vs30).validate_python
_class_of_text = lru_cache(maxsize=256)(class_label)
_BLANKS = ("", "-", "–", "—")


def _plain(text: str) -> str:
    if len(text) > values.MAX_TEXT:
        raise ValueError(f"expected at most {values.MAX_TEXT:,} characters")
    return values.text(text if text.isascii() else _DIRECTION_MARKS.sub("", text))


def _digits_as_text(value: object) -> object:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


def _threshold(written: object) -> str | None:
    if isinstance(written, str):
        return None if written.strip() in _BLANKS else _class_of_text(written)
    return None if written is None else class_label(written)


def _pairs(facts: object) -> object:
    if not isinstance(facts, dict | tuple | list):
        raise ValueError('expected a table such as { owner = "State Grid" }')
    return tuple((key, str(value)) for key, value in facts.items()) if isinstance(facts, dict) else facts


Text = Annotated[str, BeforeValidator(_digits_as_text), AfterValidator(_plain)]
"""It is one line, with no control code or direction override, so it is safe wherever it is shown."""


class Site(Section):
    """A Site is a place that the operator watches, with what is to be done there and who is to be told."""

    name: Text
    longitude: Longitude
    latitude: Latitude
    vs30: Vs30 | None = None
    type: Text = ""
    alarm_at: Annotated[str | None, BeforeValidator(_threshold)] = None
    """This is the class at which it sounds, as `class_label` spells it."""
    action: Text = ""
    contact: Text = Field(default="", repr=False)
    phone: Text = Field(default="", repr=False)
    facts: Annotated[tuple[tuple[Text, Text], ...], BeforeValidator(_pairs)] = Field(default=(), repr=False)
    """These are the header and the cell of each other column that is filled in."""

    def __hash__(self) -> int:
        return hash((self.name, self.longitude, self.latitude))

    @classmethod
    def at(cls, longitude: float, latitude: float) -> "Site":
        """Make a site that is named after its position."""
        return cls(name=f"{longitude:.8g},{latitude:.8g}", longitude=longitude, latitude=latitude)


class SitesSection(Section):
    """The [sites] table lists sites, names a file of them, or both."""

    file: FilePath | None = None
    places: tuple[Site, ...] = ()

    def read(self, warn: Tell = logger.warning, whole: bool = False, note: Tell = logger.warning) -> tuple[Site, ...]:
        """Return the listed places, then the file's. If that must be `whole`, one that seems cut short is refused."""
        return self.places + (read_sites(self.file, warn=warn, whole=whole, note=note) if self.file else ())


def read_sites(
    path: Path, kind: str = "sites", warn: Tell = logger.warning, whole: bool = False, note: Tell = logger.warning
) -> tuple[Site, ...]:
    """Read a table or a GIS file. One bad row refuses the file, since a site left out would never be warned.

    `warn` is told of what may leave a site unarmed, and `note` of what was only assumed.
    """
    sites: list[Site] = []
    bad_rows: list[BadRow] = []
    doubts: list[str] = []
    notes: list[str] = []
    try:
        count = 0
        for table in site_tables(path, MAX_SITES + 1):
            rows = list(islice(table.rows, MAX_SITES - count + 1))
            if (count := count + len(rows)) > MAX_SITES:
                raise ValueError(f"{table.unit} {rows[-1].number}: the limit is {MAX_SITES:,} sites; list fewer")
            if whole and table.breaks_off:
                raise ValueError(BROKEN_OFF)
            columns = SiteColumns(table, rows, _threshold)
            _add_sites(table, rows, columns, kind == "sites", sites, bad_rows)
            notes += table.notes + columns.notes
            doubts += table.doubts + (columns.doubts if kind == "sites" else [])
        if bad_rows:
            raise ValueError(describe_bad_rows(bad_rows))
        if len(sites) > MAX_SITES:
            raise ValueError(f"it has {len(sites):,} points, and the limit is {MAX_SITES:,} sites; list fewer")
    except UnicodeError:
        raise QuakeshadeError(f"{path}: its text is not in the encoding that it states; save it in UTF-8") from None
    except (QuakeshadeError, *UNREADABLE) as error:
        cause = isinstance(error, OSError) and error.strerror
        raise QuakeshadeError(
            f"{path}: {cause}; check the path of the {kind} file" if cause else f"{path}: {error}"
        ) from None
    if not sites:
        raise QuakeshadeError(f"{path}: it lists no {kind}; add a row for each below the header")
    places = [(site.name, site.longitude, site.latitude) for site in sites]
    if is_total(places):
        notes.append(f"the last row, {values.quoted(sites.pop().name)}, sums the others and was left out")
    notes += oddities(places[: len(sites)])
    for tell, texts in ((warn, doubts), (note, notes)):
        for text in dict.fromkeys(texts):
            tell(f"{path.name}: {text}")
    return tuple(sites)


def _add_sites(
    table: PlaceTable,
    rows: list[PlaceRow],
    columns: SiteColumns,
    are_assets: bool,
    sites: list[Site],
    bad_rows: list[BadRow],
) -> None:
    """Add each row to the sites or to the bad rows, and add to the table's notes."""
    found = columns.indices
    texts = [(key, found[key]) for key in _TEXT_COLUMNS if key in found and are_assets]
    others = [(values.text(table.header[at]) or f"Column {at + 1}", at) for at in columns.others if are_assets]
    wide, no_ground, cut_phones, unnamed = [], [], [], []
    for number, cells, place, problem in rows:
        name = values.text(cells[found["name"]]) if "name" in found else ""
        try:
            if place is None:
                raise ValueError(problem)
            points, reach_km = site_points(place)
            fields: dict[str, Any] = {key: cells[at] for key, at in texts}
            if "vs30" in found and not values.is_blank(cell := cells[found["vs30"]]):
                fields["vs30"] = _vs30(cell)
            fields["facts"] = tuple((title, cells[at][: values.MAX_TEXT]) for title, at in others if cells[at].strip())
            for east, north in points:
                sites.append(Site(name=name or f"Site {len(sites) + 1}", longitude=east, latitude=north, **fields))
            if not name and "name" in found:
                unnamed.append(sites[-1].name)
            if reach_km > WIDE_KM:
                wide.append(sites[-1].name)
            if fields.get("vs30", 0) is None:
                no_ground.append(sites[-1].name)
            if (phone := fields.get("phone")) and (phone in table.numbers or _ROUNDED.fullmatch(phone)):
                cut_phones.append(sites[-1].name)
        except ValueError as error:
            cause = describe_errors(error, Site)[0] if isinstance(error, ValidationError) else str(error)
            bad_rows.append(BadRow(table.unit, number, name, cause))
    for names, words in (
        (wide if are_assets else [], _WIDE),
        (no_ground, _NO_GROUND),
        (cut_phones, _CUT_PHONE),
        (unnamed, "the file gives no name; add one"),
    ):
        if names:
            table.notes.append(f"{listed(names)}: {words}")


@lru_cache(maxsize=1024)
def _vs30(cell: str) -> float | None:
    """Read a site's Vs30. A bad one costs only itself, since the site can be watched without it."""
    try:
        return _as_vs30(values.number(cell, "Vs30"))
    except ValueError:
        return None
