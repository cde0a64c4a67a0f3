"""Tables of places: delimited text, workbooks and lists of JSON records. Their cells are split as a catalogue's are."""

import csv
import gzip
import json
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from feeds.formats import values, workbook, xml_text
from feeds.formats.delimited import BLANKS, MAX_COLUMNS, Line, Row, quoted_rows
from feeds.formats.options import ReadOptions
from feeds.formats.source import HEAD_BYTES, RawInput, encoding_of, examine
from feeds.report import Rejected
from monitor.geofiles.companions import beside, check_size
from monitor.geofiles.positions import (
    NotDegrees,
    Place,
    PositionColumns,
    check_whole_degrees,
    find_position,
    may_have_lost_decimals,
)
from monitor.geofiles.projection import to_degrees
from monitor.geofiles.vocabulary import known, normalised

UNREADABLE = (ValueError, OSError, EOFError, zlib.error)
"""Reading a file that is missing, damaged or cut short raises one of these."""
_OPEN_QUOTE = "a quote is not closed in its row"
_SEPARATORS = (",", ";", "\t", "|", "，", BLANKS)
_HEADER_ROWS, _SAMPLE_ROWS, _MOST_LINES_IN_A_ROW = 30, 30, 1000
_SPLIT_DECIMALS = "commas may both mark its decimals and part its cells; save it with semicolons or decimal points"
_COORDINATE = re.compile(r"\s*-?\d+[.,]\d\d+\s*|\s*\d+\s*°.*")
_TEXT_SUFFIXES = (".csv", ".tsv", ".psv", ".txt", ".dat", "")
_VECTOR_SUFFIXES = (".shp", ".gpkg", ".gmt", ".mif", ".dxf", ".fgb", ".sqlite")
_JSON = re.compile(r"[\s\x1e]*(\{|\[\s*\{)")


class NoHeader(ValueError):
    """A text or a workbook has no header that names a position."""

    def __init__(self, encoding: str = "utf-8") -> None:
        way_out = "start it with the line name,longitude,latitude"
        if not encoding.startswith("utf"):
            way_out += f"; or save it in UTF-8, since its text was taken to be in {encoding}"
        super().__init__(f"no header names its longitude and latitude; {way_out}")


class PlaceRow(NamedTuple):
    """A PlaceRow is a row or a feature. It has a cell for each header, and either a place or a problem."""

    number: int
    cells: Sequence[str]
    place: "Place | None"
    problem: str = ""


@dataclass(slots=True)
class PlaceTable:
    """A PlaceTable is a text, a sheet or a layer whose rows are read as they are asked for."""

    header: Sequence[str]
    rows: Iterator[PlaceRow]
    unit: str = "line"
    """A row's number counts these, such as lines or features."""
    position: tuple[int, ...] = ()
    """These columns hold the position."""
    notes: list[str] = field(default_factory=list)
    """These say what was assumed."""
    doubts: list[str] = field(default_factory=list)
    """These say what was left out although it may hold places."""
    numbers: set[str] = field(default_factory=set)
    """These cells were stored as whole numbers, and so have lost any zero or plus that was typed before them."""
    breaks_off: bool = False
    """The last row lacks both its line break and some of its cells. It is known once the rows have been read."""


def read_tables(path: Path, encoding: str | None = None) -> list[PlaceTable] | None:
    """Return the tables in a file, or None if it is no table and so is for GDAL. Its content decides, not its name."""
    if path.is_dir() or path.suffix.lower() in _VECTOR_SUFFIXES:
        return None
    opener: Callable[..., Any] = gzip.open if path.suffix.lower() == ".gz" else open
    source = examine(partial(opener, path, "rb"), "", ReadOptions(), lambda assumption: None, True)
    with source.open() as file:
        start = file.read(4)
    if start in workbook.SIGNATURES:
        return None if _is_archive(path) else _workbook(source, path)
    if root := xml_text.root_name(source.head):
        if root.lower() in ("html", "table"):
            raise ValueError("it is a web page; download the data itself, or save the table as CSV")
        if root != "Workbook":
            return None
        check_size(path)
        return _sheets(workbook.xml_sheets(source), path)
    if start_of_json := _JSON.match(source.head):
        return None if start_of_json[1] == "{" else [_records(source, path)]
    source = replace(source, encoding=encoding or _encoding(source))
    if table := _text(source, path):
        if not encoding and source.encoding.startswith("cp125"):  # These differ in too few letters to be told apart.
            table.notes.append(
                f"its text was taken to be in {source.encoding}; if a name looks wrong, save it in UTF-8"
            )
        return [table]
    if Path(path.name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES:
        raise NoHeader(source.encoding)
    return None


def cell_text(value: object) -> str:
    """Write a typed value as a cell. GDAL gives a column of whole numbers as floats if it has gaps."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _is_archive(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "mimetype"}.intersection(archive.namelist())
    return path.suffix.lower() in (".zip", ".kmz")


def _encoding(source: RawInput) -> str:
    """Name the encoding by the first part that is not plain ASCII, which in a long list may come late."""
    if source.encoding != "utf-8":
        return source.encoding
    with source.open() as file:
        parts = iter(lambda: file.read(HEAD_BYTES // 2) + file.readline(HEAD_BYTES // 2), b"")
        return encoding_of(next((part for part in islice(parts, 1000) if not part.isascii()), b""))


def _header_among(rows: Iterable[Row | Rejected]) -> tuple[int, list[str], PositionColumns] | None:
    """Return the number, the cells and the position of the row that is most plainly a header."""
    first = [row for row in islice(rows, _HEADER_ROWS + _SAMPLE_ROWS) if not isinstance(row, Rejected)]
    found = []
    for at, (number, cells) in enumerate(first[:_HEADER_ROWS]):
        if position := find_position(cells[:MAX_COLUMNS], [row for _, row in first[at + 1 :]]):
            found.append((number, cells, position))
            if not position.doubt:
                break
    return min(found, key=lambda header: header[2].doubt, default=None)


def _workbook(source: RawInput, path: Path) -> list[PlaceTable]:
    numbers = set()

    def as_text(value: object) -> str:
        if isinstance(value, int):
            numbers.add(str(value))
        return cell_text(value)

    check_size(path)
    tables = _sheets(workbook.binary_sheets(source, as_text=as_text), path)
    for table in tables:
        table.numbers = numbers
    return tables


def _sheets(sheets: dict[str, list[Row]], path: Path) -> list[PlaceTable]:
    tables, notes, doubts = [], list[str](), list[str]()
    for name, rows in sheets.items():
        filled = [row for row in rows if "".join(row[1]).strip()]
        if found := _header_among(filled):
            unit = f"sheet {values.quoted(name)} row" if len(sheets) > 1 else "row"
            tables.append(_table(*found[1:], iter([row for row in filled if row[0] > found[0]]), unit, path))
        elif filled:
            has_places = any(sum(bool(_COORDINATE.fullmatch(cell)) for cell in row[1]) > 1 for row in filled[:100])
            (doubts if has_places else notes).append(
                f"sheet {values.quoted(name)} names no longitude and latitude, and was left out"
            )
    if not tables:
        raise NoHeader
    tables[0].notes += notes
    tables[0].doubts += doubts
    return tables


def _records(source: RawInput, path: Path) -> PlaceTable:
    check_size(path)
    try:
        with source.text() as text:
            records = json.load(text)
        header = list(dict.fromkeys(key for record in records for key in record))[:MAX_COLUMNS]
        rows = [(at, [cell_text(record.get(key)) for key in header]) for at, record in enumerate(records, 1)]
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not a whole list of JSON records; save it again, as GeoJSON or CSV") from None
    if not (position := find_position(header, [cells for _, cells in rows[:_SAMPLE_ROWS]])):
        raise ValueError("no keys of its records name a longitude and a latitude; save it as GeoJSON or CSV")
    return _table(header, position, iter(rows), "record", path)


def _text(source: RawInput, path: Path) -> PlaceTable | None:
    start = list(islice(source.lines(), 5 * (_HEADER_ROWS + _SAMPLE_ROWS)))
    headers: list[tuple[str, int, list[str], PositionColumns]] = []
    for separator in _SEPARATORS:
        # Words between blanks may be a title, so they are the header only if nothing else is.
        if not (separator == BLANKS and headers) and (found := _header_among(_split(start, separator))):
            headers.append((separator, *found))
            if not found[2].doubt:
                break
    if not headers:
        return None
    separator, number, header, position = min(headers, key=lambda each: (each[3].doubt, -len(each[2])))
    check_size(path)
    recent = deque[Line]()

    def lines() -> Iterator[Line]:
        last = "\n"
        for at, last in source.lines():
            if at >= number:
                recent.append((at, last))
                yield at, last
        table.breaks_off = last[-1] != "\n" and '"' not in last and last.count(separator) + 1 < len(header)

    def rows() -> Iterator[Row | Rejected]:
        for row in islice(_split(lines(), separator), 1, None):
            if not isinstance(row, Rejected):
                while recent[0][0] < row[0]:
                    recent.popleft()
                breaks = "".join(row[1]).count("\n")
                own = [line for _, line in islice(recent, 1 + breaks)] if breaks else []
                if own and _swallows_a_row(own, separator, position, len(header), len(row[1])):
                    row = Rejected(_OPEN_QUOTE, row[0])
                elif separator == BLANKS and len(row[1]) < len(header):
                    row = Rejected("it has fewer cells than the header, and blanks do not show which", row[0])
                elif separator == "," and may_have_lost_decimals(position, row[1]):
                    if len(row[1]) > len(header):
                        row = Rejected(f"it has more cells than the header, and {_SPLIT_DECIMALS}", row[0])
                    elif not any(note.endswith(_SPLIT_DECIMALS) for note in table.notes):
                        table.notes.append(f"line {row[0]} was read as whole degrees, but {_SPLIT_DECIMALS}")
            yield row

    table = _table(header, position, rows(), "line", path)
    return table


def _split(lines: Iterable[Line], separator: str) -> Iterator[Row | Rejected]:
    """Split lines as a catalogue's are, but take a line such as `"North" dam,1,2`, whose quotes are in pairs."""
    paired: dict[int, str] = {}

    def noted() -> Iterator[Line]:
        for number, line in lines:
            line = f"{line.strip()}\n" if separator == BLANKS else line
            if '"' in line and line.count('"') % 2 == 0:
                paired[number] = line
            yield number, line

    for row in quoted_rows(noted(), separator, _MOST_LINES_IN_A_ROW):
        line = paired.pop((row.line or 0) if isinstance(row, Rejected) else row[0], "") if paired else ""
        if isinstance(row, Rejected) and "quote" in row.reason:
            row = (row.line or 0, _cells(line, separator)) if line else Rejected(_OPEN_QUOTE, row.line)
        yield row


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _swallows_a_row(lines: list[str], separator: str, position: PositionColumns, width: int, cells: int) -> bool:
    """Tell whether more than one line of a row could be a row of its own, as after a stray quote."""
    last = lines[-1]
    quote_at = last.partition('"')[0].count(separator)
    if cells == width and last.count(separator) + 1 < width and quote_at < min(position.indices):
        lines = lines[:-1]  # It is only the rest of a full row, whose later numbers may look like a position.

    def has_position(line: str) -> bool:
        return any(map(position.fits, (line.replace('"', "").split(separator), _cells(line, separator))))

    return sum(map(has_position, lines)) > 1


def _table(
    header: list[str], position: PositionColumns, rows: Iterator[Row | Rejected], unit: str, path: Path
) -> PlaceTable:
    def padded(cells: list[str]) -> list[str]:
        return cells + [""] * (len(header) - len(cells))

    def located() -> Iterator[PlaceRow]:
        filled = (row for row in rows if isinstance(row, Rejected) or _is_data(row[1], header))
        first = list(islice(filled, _SAMPLE_ROWS))
        sample = [padded(row[1]) for row in first if not isinstance(row, Rejected)]
        check_whole_degrees(position, header, sample)
        transformer = _transformer(path, position, sample)
        if position.doubt and position.form != "shape" and not transformer:
            names = " and ".join(values.quoted(header[index]) for index in position.indices)
            order = "latitude and longitude" if position.form == "latitude_first" else "longitude and latitude"
            table.notes.append(f"{order} were taken from {names}")
        if sample and not isinstance(first[0], Rejected) and _is_units(sample[0], position):
            table.notes.append(f"{unit} {first[0][0]} was taken for units, and left out")
            del first[0]
        for row in chain(first, filled):
            if isinstance(row, Rejected):
                yield PlaceRow(row.line or 0, padded([]), None, row.reason)
                continue
            number, cells = row if len(row[1]) == len(header) else (row[0], padded(row[1]))
            try:
                if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
                    raise ValueError("it has more cells than the header")
                found = PlaceRow(number, cells, position.read(cells, transformer))
            except ValueError as error:
                if isinstance(error, NotDegrees) and not any(_is_in_degrees(position, other) for other in sample):
                    raise
                if remark := _remark(cells):
                    table.notes.append(f"{unit} {number}, {values.quoted(remark)}, is no place and was left out")
                    continue
                found = PlaceRow(number, cells, None, str(error))
            yield found

    table = PlaceTable(header, located(), unit, position.indices)
    return table


def _remark(cells: list[str]) -> str:
    """Return the first words of a row without a position if it is a total, a rule, a comment or a footnote."""
    first, *others = (cell.strip() for cell in cells if cell.strip())
    if normalised(first) in known("rows")["total"] or re.fullmatch("[-=_*`~+ ]{3,}", first + "".join(others)):
        return first
    label, colon, _ = first.replace("：", ":").partition(":")
    is_comment = first.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?]|\s*\d)", first)
    is_footnote = colon and normalised(label) in known("rows")["remark"]
    has_figures = any(re.fullmatch(r"[-+]?\d[\d.,]*|.*°.*", cell) for cell in others)
    return first if (is_comment or is_footnote) and not has_figures else ""


def _is_units(cells: list[str], position: PositionColumns) -> bool:
    """Tell whether a row gives units. One with an empty position must have only bracketed or short words."""
    if any(map(str.isdigit, "".join(cells))):
        return False
    if all(re.search("deg|grad|°|度", cells[at].lower()) for at in position.indices):
        return True
    return all(re.fullmatch(r"\s*([(\[].*[)\]]|-|k?m|m/s|%|)\s*", cell) for cell in cells)


def _is_in_degrees(position: PositionColumns, cells: list[str]) -> bool:
    with suppress(ValueError):
        return position.read(cells) != (0, 0)
    return False


def _is_data(cells: list[str], header: list[str]) -> bool:
    """Tell a row from an empty one, and from the header again, as where two files were joined."""
    return bool("".join(cells).strip()) and cells != header


def _transformer(path: Path, position: PositionColumns, sample: list[list[str]]) -> Any:
    """Read the .prj beside a table. A projection is not applied to degrees, as it may be a Shapefile's of that name."""
    if position.form not in ("xy", "shape") or not (file := beside(path, ".prj")).exists():
        return None
    transformer = to_degrees(file.read_text("utf-8-sig", "replace").strip())
    is_for_another = transformer.source_crs.is_projected and any(_is_in_degrees(position, cells) for cells in sample)
    return None if is_for_another else transformer
