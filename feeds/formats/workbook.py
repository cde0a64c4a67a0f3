"""This module reads every sheet that holds a catalogue, in Excel's three formats and OpenDocument."""

import zipfile
from collections.abc import Callable
from datetime import datetime, time, timedelta
from functools import partial
from itertools import islice
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import explanation, header, table, values
from feeds.formats.delimited import MAX_COLUMNS, Row
from feeds.formats.source import RawInput, Records
from feeds.formats.xml_elements import local_name, stream

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 20_000_000
"""This limits Excel 2003 XML, where a few bytes can skip a thousand empty cells."""
SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_XML = "{urn:schemas-microsoft-com:office:spreadsheet}"


def read_binary(source: RawInput) -> Records:
    return _read_sheets(binary_sheets(source), source)


def read_xml(source: RawInput) -> Records:
    return _read_sheets(xml_sheets(source), source)


def binary_sheets(
    source: RawInput, max_unpacked_bytes: int = MAX_UNPACKED_BYTES, as_text: Callable[[Any], str] | None = None
) -> dict[str, list[Row]]:
    import pandas

    with source.open() as file:
        try:
            if zipfile.is_zipfile(file):
                with zipfile.ZipFile(file) as archive:
                    if sum(member.file_size for member in archive.infolist()) > max_unpacked_bytes:
                        raise ValueError(f"it unpacks to more than the limit of {max_unpacked_bytes >> 20} MiB")
            file.seek(0)
            frames = pandas.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="calamine")
        except Exception as error:  # Each layer of a damaged workbook has errors of its own.
            raise QuakeshadeError(
                f"not a workbook that can be read ({values.text(str(error))}); unpack it, or save it as CSV"
            ) from None
    return {
        name: [(number, list(map(as_text or _cell, row))) for number, row in enumerate(frame.to_numpy().tolist(), 1)]
        for name, frame in frames.items()
    }


def _cell(value: Any) -> str:
    if isinstance(value, datetime):  # A workbook counts in days, which leaves noise below the millisecond.
        value += timedelta(microseconds=round(value.microsecond, -3) - value.microsecond)
    return value.isoformat() if isinstance(value, datetime | time) else str(value)


def xml_sheets(source: RawInput) -> dict[str, list[Row]]:
    """Read Excel 2003 XML, which CENC serves under the name eqList.xls."""
    sheets: dict[str, list[Row]] = {}
    rows: list[Row] = []
    count = 0
    for element in stream(source, "Row", "Worksheet"):
        if local_name(element) == "Worksheet":
            sheets[element.get(f"{_XML}Name", "")], rows = rows, []
            continue
        cells: list[str] = []
        for cell in element.iterchildren(f"{_XML}Cell"):
            if (index := cell.get(f"{_XML}Index", "")).isdecimal():
                cells += [""] * (min(int(index[:9]), MAX_COLUMNS) - 1 - len(cells))
            cells.append("".join(text for data in cell.iterchildren(f"{_XML}Data") for text in data.itertext()))
        if (count := count + len(cells)) > MAX_CELLS:
            raise QuakeshadeError(f"it has more than the limit of {MAX_CELLS:,} cells; save it as CSV")
        rows.append((len(rows) + 1, cells))
        element.clear()
    return sheets


def _read_sheets(sheets: dict[str, list[Row]], source: RawInput) -> Records:
    explanation.tell("format", "workbook")
    tables = {name: found for name, rows in sheets.items() if (found := _find(name, rows, source))}
    if not tables:
        name = max(sheets, key=lambda name: len(sheets[name]), default="")
        rows = sheets.get(name, [])
        if not rows:
            raise QuakeshadeError("the workbook is empty")
        names = header.column_names([cells for _, cells in rows[: header.HEADER_LINES]], source)
        tables[name] = header.Table(names, partial(iter, rows), has_header=False, origin=header.NAMED_BY_USER)
    for name, rows in sheets.items():
        if rows and name not in tables:
            source.note(f"sheet {values.quoted(name)} has no header of a catalogue and was left out")
    return table.read(tables.values(), source)


def _find(name: str, rows: list[Row], source: RawInput) -> header.Table | None:
    for number, cells in rows[: header.HEADER_LINES]:
        if header.is_header(cells, source):
            titles = tuple(" ".join(above) for _, above in rows[: number - 1])
            origin = f"row {number} of sheet {values.quoted(name)}"
            return header.Table(cells, partial(islice, rows, number, None), origin=origin, titles=titles)
    return None
