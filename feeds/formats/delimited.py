"""Lines of text to rows of cells, each with its line number."""

import io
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
_BLOCK_ROWS, _BLOCK_CHARACTERS = 5000, 2**21
_MAX_LINES_IN_A_CELL = 20


def split_line(line: str, separator: str) -> list[str]:
    """Good enough to recognise a header, in which no name is quoted for the sake of a separator inside it."""
    if separator == BLANKS:
        return re.findall(r'"[^"]*"|\S+(?: +[(\[][^)\]]*[)\]])?', line.lstrip("#% "))
    return [cell.strip().strip('"') for cell in line.split(separator)]


def unquoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row]:
    """For the layouts that know no quoting, FDSN text among them. It needs no pandas, so a message stays quick."""
    for number, line in lines:
        yield number, line.split() if separator == BLANKS else line.rstrip("\n").split(separator)


def quoted_rows(lines: Iterable[Line], separator: str) -> Iterator[Row | Rejected]:
    """CSV and its relatives, through pandas, a block at a time.

    pandas neither reports lines nor recovers from a stray quote, so it is only handed whole, well-formed records.
    """
    block: list[tuple[int, str, int] | Rejected] = []
    size = 0
    for record in _records(iter(lines), separator):
        block.append(record)
        size += 0 if isinstance(record, Rejected) else len(record[1])
        if len(block) == _BLOCK_ROWS or size > _BLOCK_CHARACTERS:
            yield from _read_block(block, separator)
            block, size = [], 0
    yield from _read_block(block, separator)


def _records(lines: Iterator[Line], separator: str) -> Iterator[tuple[int, str, int] | Rejected]:
    """The first line, the text and the number of cells of each record."""
    edge = re.escape(separator)
    opening = re.compile(f'(?:^|(?<={edge})){"" if separator == BLANKS else " *"}"')
    quoted_cell = re.compile(f'{opening.pattern}(?:[^"]++|"")*+"(?= *(?:{edge}|$))')
    ahead: deque[Line] = deque()
    while line := (ahead.popleft() if ahead else next(lines, None)):
        number, text = line
        bare = text = text.replace("\0", " ").lstrip("\ufeff")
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
        if (width := bare.count(separator) + 1) > MAX_COLUMNS:
            yield Rejected(f"it has more than {MAX_COLUMNS} columns", number)
        elif text.strip():
            yield number, text, width


def _read_block(block: list[tuple[int, str, int] | Rejected], separator: str) -> Iterator[Row | Rejected]:
    import pandas

    records = [record for record in block if not isinstance(record, Rejected)]
    rows: Iterator[list[str]] = iter(())
    if records:
        frame = pandas.read_csv(
            io.StringIO("".join(text for _, text, _ in records)),
            sep=separator,
            names=range(max(width for _, _, width in records)),
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
        rows = iter(frame.to_numpy().tolist())
    for record in block:
        yield record if isinstance(record, Rejected) else (record[0], next(rows))
