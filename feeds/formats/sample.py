"""The first rows of a table show what its columns hold, where the header does not say."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from feeds.formats import values
from feeds.formats.columns import Column, Columns, normalised
from feeds.formats.delimited import Line, Row
from feeds.formats.header import Table
from feeds.formats.vocabulary import folded
from feeds.report import Rejected

_SAMPLE_ROWS = 200
_DIGIT = re.compile(r"\d")


class Sample:
    """A sample is the first rows of a table that can be records: those with figures in several cells."""

    def __init__(self, table: Table, choices: Sequence[str]) -> None:
        self.table = table
        self._chosen = {normalised(choice.rpartition("=")[0]) for choice in choices if "=" in choice}
        rows = [row for row in islice(table.rows(), _SAMPLE_ROWS) if not isinstance(row, Rejected)]
        self.rows = [row for row in rows if sum(map(bool, map(_DIGIT.search, row[1]))) >= 2]
        above = takewhile(lambda row: [row] != self.rows[:1], rows[:3] if table.has_header else ())
        self.units = next((row for row in above if normalised("".join(row[1]))), None)
        """This row stands between the header and the figures, and may give their units."""

    def is_left_out(self, index: int) -> bool:
        """Tell whether --columns has spoken for a column, so that no use is to be guessed for it."""
        return index < len(self.table.headers) and normalised(self.table.headers[index]) in self._chosen

    def unread(self, columns: Columns) -> list[int]:
        """List the columns of a header that have no role, and that the user has not left out."""
        taken = {column.index for found in columns.values() for column in found}
        indices = range(len(self.table.headers) * self.table.has_header)
        return [index for index in indices if index not in taken and not self.is_left_out(index)]

    def cells(self, index: int) -> list[Line]:
        """List the cells of one column that are not blank, each with its line."""
        return list(_filled(index, self.rows))

    def all_cells(self, index: int) -> Iterator[Line]:
        """Yield them from the whole table."""
        return _filled(index, self.table.rows())

    def holds(self, index: int, pattern: str) -> bool:
        """Tell whether a column has values, and nine in ten of them have this shape."""
        cells = [folded(cell[:100]) for _, cell in self.cells(index)]
        return sum(bool(re.fullmatch(pattern, cell, re.IGNORECASE)) for cell in cells) >= 0.9 * len(cells) > 0

    def flag(self, column: Column | int, name: str) -> str:
        """Spell out the option that gives a column another name."""
        index, headers = column if isinstance(column, int) else column.index, self.table.headers
        if not self.table.has_header:
            return f"--columns '{','.join(name if at == index else header for at, header in enumerate(headers))}'"
        header = headers[index].strip()
        shown = header if re.fullmatch(r"[\w/]+", header) else normalised(header)
        return f"--columns {shown}={name}"


def _filled(index: int, rows: Iterable[Row | Rejected]) -> Iterator[Line]:
    for row in rows:
        if not isinstance(row, Rejected) and index < len(row[1]) and not values.is_blank(row[1][index]):
            yield row[0], row[1][index].strip()
