"""Lines of text to rows of cells, each with its line number."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from feeds.report import Rejected

Row = tuple[int, list[str]]
Line = tuple[int, str]

BLANKS = " "
"""As a separator, any run of white space."""
MAX_COLUMNS = 1000
_MAX_LINES_IN_A_CELL = 20


def split_line(line: str, separator: str) -> list[str]:
    """Good enough to recognise a header, in which no name is quoted for the sake of a separator inside it."""
    if separator == BLANKS:
        return re.findall(r'"[^"]*"|\S+(?: +[(\[][^)\]]{0,40}[)\]])?', line.lstrip("#% "))
    return [cell.strip().strip('"') for cell in line.split(separator)]


def unquoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """For the layouts that know no quoting, FDSN text among them."""
    for number, line in lines:
        yield number, line.split() if separator == BLANKS else line.rstrip("\n").split(separator)


def quoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row | Rejected]:
    """CSV and its relatives. A stray quote makes `csv` swallow the rows below, so it gets one record at a time."""
    for record in _records(iter(lines), separator):
        if isinstance(record, Rejected):
            yield record
            continue
        number, text = record
        try:
            yield number, next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            yield Rejected(f"a value is longer than the limit of {csv.field_size_limit():,} characters", number)


def _records(lines: Iterator[Line], separator: str) -> Iterator[Line | Rejected]:
    """The first line and the text of each record."""
    edge = re.escape(separator)
    opening = re.compile(f'(?:^|(?<={edge})){"" if separator == BLANKS else " *"}"')
    quoted_cell = re.compile(f'{opening.pattern}(?:[^"]++|"")*+"(?= *(?:{edge}|$))')
    ahead: deque[Line] = deque()
    while line := (ahead.popleft() if ahead else next(lines, None)):
        number, text = line
        bare = text = text.replace("\0", " ")
        if '"' in text and opening.search(bare := quoted_cell.sub("", text)):
            ahead.extend(islice(lines, _MAX_LINES_IN_A_CELL - len(ahead)))
            for taken, (_, more) in enumerate(ahead, 1):
                text += more.replace("\0", " ")
                if '"' in more and not opening.search(bare := quoted_cell.sub("", text)) and "\n" not in bare[:-1]:
                    ahead = deque(islice(ahead, taken, None))
                    break
            else:
                yield Rejected("a quoted value is not closed", number)
                continue
        if bare.count(separator) >= MAX_COLUMNS:
            yield Rejected(f"it has more than {MAX_COLUMNS} columns", number)
        elif text.strip():
            yield number, text
