"""Lines of text to rows of cells, each with its line number."""

import io
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from feeds.report import Rejected

Row = tuple[int, list[str]]
Line = tuple[int, str]

BLANKS = " "
"""As a separator, any run of white space."""
MAX_COLUMNS, MAX_RECORD_CHARACTERS = 1000, 2**17
_BLOCK_ROWS, _BLOCK_CHARACTERS = 5000, 2**21
_MAX_LINES_IN_A_CELL = 20


class _Record(NamedTuple):
    line: int
    """Its first."""
    text: str
    width: int
    """It has no more cells than this."""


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
    """CSV and its relatives, through pandas, a block at a time.

    pandas neither reports lines nor recovers from a stray quote, so it is only handed whole, well-formed records.
    """
    block: list[_Record | Rejected] = []
    size = 0
    for record in _records(iter(lines), separator):
        block.append(record)
        size += 0 if isinstance(record, Rejected) else len(record.text)
        if len(block) == _BLOCK_ROWS or size > _BLOCK_CHARACTERS:
            yield from _read_block(block, separator)
            block, size = [], 0
    yield from _read_block(block, separator)


def _read_block(block: list[_Record | Rejected], separator: str) -> Iterator[Row | Rejected]:
    """Records of like width are read together, or one wide row would have all the others padded to it."""
    texts = defaultdict[int, list[str]](list)
    for record in block:
        if not isinstance(record, Rejected):
            texts[record.width.bit_length()].append(record.text)
    rows = {bits: iter(_cells(alike, separator, 2**bits)) for bits, alike in texts.items()}
    for one in block:
        yield one if isinstance(one, Rejected) else (one.line, next(rows[one.width.bit_length()])[: one.width])


def _cells(texts: list[str], separator: str, width: int) -> list[list[str]]:
    """A row of ours goes first, since pandas treats the start of a text specially."""
    import pandas

    frame = pandas.read_csv(
        io.StringIO("".join(["first\n", *texts])),
        sep=separator,
        engine="c" if separator.isascii() else "python",
        names=range(width),
        dtype=object,
        na_filter=False,
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    return frame.to_numpy().tolist()[1:]


def _records(lines: Iterator[Line], separator: str) -> Iterator[_Record | Rejected]:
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
        if (width := bare.count(separator) + 1) > MAX_COLUMNS:
            yield Rejected(f"it has more than {MAX_COLUMNS} columns", number)
        elif len(text) > MAX_RECORD_CHARACTERS:
            yield Rejected(f"it is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters", number)
        elif text.strip():
            yield _Record(number, text, width)
