"""This module splits lines of text into rows of cells, each with its line number."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from feeds.report import Rejected

Row = tuple[int, list[str]]
Line = tuple[int, str]

BLANKS = " "
"""As a separator, this stands for any run of white space."""
MAX_COLUMNS, MAX_RECORD_CHARACTERS = 1000, 2**17
NAME_BETWEEN_BLANKS = re.compile(r'"[^"]*"|\S+(?: +[(\[][^)\]]{0,40}[)\]])?')
_MAX_LINES_IN_A_CELL = 20


def split_line(line: str, separator: str) -> list[str]:
    """Split a line well enough to recognise a header. Between blanks, a unit in brackets stays with its name."""
    if separator == BLANKS:
        return NAME_BETWEEN_BLANKS.findall(line.lstrip("#% "))
    return [cell.strip().strip('"') for cell in line.split(separator)]


def unquoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """Split the lines of a layout that has no quoting, such as FDSN text."""
    for number, line in lines:
        yield number, line.split() if separator == BLANKS else line.rstrip("\n").split(separator)


def quoted_rows(
    lines: Iterable[Line], separator: str, most_lines: int = _MAX_LINES_IN_A_CELL
) -> Iterator[Row | Rejected]:
    """Split CSV and its relatives. Each record has a reader of its own, so that a stray quote costs only its line."""
    dialect = csv.reader((), delimiter=separator, skipinitialspace=True).dialect
    padding = re.compile(f'(?<=") ++(?={re.escape(separator)}|$)')
    lines, ahead = ((number, text.replace("\0", " ")) for number, text in lines), deque[Line]()
    while line := (ahead.popleft() if ahead else next(lines, None)):
        number, text = line
        if '"' in text and len(text) <= MAX_RECORD_CHARACTERS:
            # A strict reader finds where the record ends. It would refuse blanks after a cell, so it sees none.
            ahead.extend(islice(lines, most_lines - len(ahead)))
            strict = csv.reader((padding.sub("", one) for _, one in chain([line], ahead)), dialect, strict=True)
            try:
                next(strict)
            except csv.Error:
                yield Rejected("a quoted value is not closed", number)
                continue
            text += "".join([ahead.popleft()[1] for _ in range(strict.line_num - 1)])
        if len(text) > MAX_RECORD_CHARACTERS:
            yield Rejected(f"it is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters", number)
        elif len(cells := next(csv.reader([text], dialect))) > MAX_COLUMNS:
            yield Rejected(f"it has more than {MAX_COLUMNS} columns", number)
        elif text.strip():
            yield number, cells
