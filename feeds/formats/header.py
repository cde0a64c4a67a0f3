"""This module finds the table in a text: its header or its fixed order of columns, its separator, and its rows."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import aligned, explanation, values
from feeds.formats.columns import identify, missing, normalised
from feeds.formats.delimited import BLANKS, MAX_COLUMNS, Line, Row, quoted_rows, split_line, unquoted_rows
from feeds.formats.headerless import fixed_order
from feeds.formats.source import RawInput
from feeds.report import Rejected

HEADER_LINES = 200
"""The header may be this far down."""
NAMED_BY_USER = "none; --columns names the columns"
_SEPARATORS = ("|", "\t", ";", ",", "，", BLANKS)
_BACKWARDS = {
    "latitude": " (or latitude_south, if it counts southwards)",
    "longitude": " (or longitude_west, if it counts westwards)",
}
_FIGURE = re.compile(r"\s*-?\d+[.,]\d+\W*")


@dataclass(frozen=True, slots=True)
class Table:
    """A table has column names, and a function that yields its rows from the first each time it is called."""

    headers: Sequence[str]
    rows: Callable[[], Iterator[Row | Rejected]]
    has_header: bool = True
    separator: str = ""
    origin: str = ""
    """This says where the names of the columns come from."""
    titles: tuple[str, ...] = ()
    """These lines stand above the header."""


def find(source: RawInput) -> Table | None:
    """Find the table in a text that has a header, or whose format fixes its columns."""
    found, data_lines, header_line = None, 0, 0
    above: list[str] = []
    for number, line in islice(source.lines(), HEADER_LINES):
        line = line.replace("\xa0", " ")
        for separator in _SEPARATORS:
            if separator in line and is_header(headers := _names(line[:20_000], separator), source):
                found = _text_table(source, headers, separator, (number, line), quoted='"' in line)
                found, header_line = replace(found, titles=tuple(above)), number
                if separator != BLANKS:  # Words between blanks may yet prove to be a title above the real header.
                    return found
        format_ = fixed_order(line) if data_lines < 5 and not names_in_order(source) else None
        if format_ and (not found or normalised("".join(found.headers)) == format_.header):
            table = _text_table(source, format_.columns.split(), format_.separator, (header_line, ""), counted=True)
            return replace(table, has_header=False, origin=f"none is needed in {format_.name}")
        data_lines += line.lstrip()[:1].isdigit()
        above.append(line)
    return found


def _names(line: str, separator: str) -> list[str]:
    return aligned.header_names(line) if separator == BLANKS and '"' not in line else split_line(line, separator)


def find_under(source: RawInput, is_wanted: Callable[[Sequence[str]], bool]) -> Table | None:
    """Find a table of something other than earthquakes, under the first header that `is_wanted`."""
    lines = list(islice(source.lines(), HEADER_LINES))
    for separators in (_SEPARATORS[:-1], [BLANKS]):  # Words between blanks may be a title above the real header.
        for (number, line), separator in product(lines, separators):
            if separator in line and is_wanted(headers := split_line(line[:20_000], separator)):
                return _text_table(source, headers, separator, (number, line), quoted=True)
    return None


def is_header(cells: Sequence[str], source: RawInput) -> bool:
    # A title can mention a time, a latitude and a longitude too, but then it gives figures for them.
    if not 3 <= len(cells) <= MAX_COLUMNS or any(map(_FIGURE.fullmatch, cells)):
        return False
    return not missing(identify(cells, source.options.columns))


def named_by_user(source: RawInput) -> Table:
    """Return the table of a text with no header, under the names given by --columns."""
    lines = [line for _, line in islice(_uncommented(source.lines()), HEADER_LINES)]
    middle = lines[len(lines) // 2] if lines else ""
    separator = next((each for each in _SEPARATORS if middle.count(each) >= 2), BLANKS)
    names = column_names([split_line(line[:20_000], separator) for line in lines], source)
    return _text_table(source, names, separator, quoted='"' in middle)


def column_names(rows: Sequence[Sequence[str]], source: RawInput) -> Sequence[str]:
    """Return the names from --columns, or else raise an error that says what to give."""
    if names := names_in_order(source):
        if lacking := missing(identify(names)):
            raise OptionNeeded(f"--columns names no {' or '.join(lacking)} column")
        return names
    refuse_buried_document(source)
    for above, cells in pairwise([(), *rows]):
        if len(found := identify(cells[:MAX_COLUMNS], source.options.columns)) >= 2 and (lacking := missing(found)):
            _tell_names(cells, source)
            raise OptionNeeded(
                f"no {' or '.join(lacking)} column was recognised among {values.quoted(','.join(cells))}; "
                f"name it with --columns HEADER={lacking[0]}{_BACKWARDS.get(lacking[0], '')}"
            )
        if sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?", cell.strip())) for cell in cells) >= 2 < len(cells):
            if len(above) == len(cells) and all(re.match(r"\W*[^\W\d]", name) for name in above):
                _tell_names(above, source)
                raise OptionNeeded(
                    f"the names in its header {values.quoted(','.join(above))} are not known; give their meanings, "
                    "as in --columns HEADER=time,HEADER=latitude,HEADER=longitude,HEADER=depth,HEADER=magnitude"
                )
            date = "year,month,day,hour,minute,second" if re.fullmatch(r"\d{4}", cells[0]) else "time"
            raise OptionNeeded(
                f"the table has no header that names its columns; give them in order for "
                f"{values.quoted(' '.join(cells))}, such as --columns {date},latitude,longitude,depth,magnitude"
            )
    start = values.quoted(source.head.strip()[:100])
    raise QuakeshadeError(f"not in a known earthquake format (see docs/formats.md); it starts {start}")


def _tell_names(names: Sequence[str], source: RawInput) -> None:
    """Say for --explain what was made of a header that lacks a time or a position."""
    found = identify(names[:MAX_COLUMNS], source.options.columns)
    roles = {column.index: role for role, columns in found.items() for column in columns}
    explanation.tell("format", "a table, it seems")
    for index, name in enumerate(names[:MAX_COLUMNS]):
        explanation.tell(f"column {index + 1}", f"{values.quoted(name)} -> {roles.get(index, 'its name is not known')}")


def refuse_buried_document(source: RawInput) -> None:
    if re.search(r'[{,]\s*"\w+"\s*:|<\?xml', source.head[:1000]):
        raise QuakeshadeError(
            f"its JSON or XML comes after other text; remove {values.quoted(source.head.splitlines()[0])}"
        )


def names_in_order(source: RawInput) -> Sequence[str]:
    return () if any("=" in name for name in source.options.columns) else source.options.columns


def _uncommented(lines: Iterator[Line], after: int = 0) -> Iterator[Line]:
    return (line for line in lines if line[0] > after and not line[1].startswith(("#", "```")))


def _text_table(
    source: RawInput,
    headers: Sequence[str],
    separator: str,
    header: Line = (0, ""),
    quoted: bool = False,
    counted: bool = False,
) -> Table:
    """Make the table under a header. If it is `counted`, its format allows no blank cell and lets a row end early."""
    header_line = header[0]
    cut_short: list[int] = []

    def whole_lines() -> Iterator[Line]:
        for number, line in _uncommented(source.lines(), header_line):
            if header_line and line[-1] != "\n" and separator != BLANKS and line.count(separator) < len(headers) - 1:
                cut_short[:] = [number]  # Its last number may have lost digits.
            elif line.strip(f"{separator}\n"):  # A spreadsheet can save a million empty rows.
                yield number, line

    def rows() -> Iterator[Row | Rejected]:
        lines = whole_lines()
        if separator == BLANKS and quoted:
            yield from quoted_rows(((number, f"{line.strip()}\n") for number, line in lines), separator)
        elif separator == BLANKS and not counted:
            yield from aligned.rows(lines, identify(headers, source.options.columns), len(headers), header[1][:20_000])
        else:
            yield from (unquoted_rows if separator in ("|", BLANKS) and not quoted else quoted_rows)(lines, separator)
        yield from (Rejected("the table ends in the middle of this row", number) for number in cut_short)

    return Table(headers, rows, header_line > 0, separator, f"line {header_line}" if header_line else NAMED_BY_USER)
