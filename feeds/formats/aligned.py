"""This module splits a table that is set out with blanks, where a cell may be blank or hold several words.

Counting words would slide each value after a blank cell into the wrong column. So the columns' places on the line are
learnt from the header, or else from the full rows, and a word belongs to the column that it stands in. Where a table
is not aligned, a row that lacks a value cannot be read, since nothing says which value it lacks.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from feeds.formats import explanation, values
from feeds.formats.columns import FIGURES, Columns, meaning
from feeds.formats.delimited import MAX_COLUMNS, NAME_BETWEEN_BLANKS, Line, Row
from feeds.report import Rejected

Span = tuple[int, int]
_SAMPLE_LINES = 200
_WORD = re.compile(r"\S+")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/eTZ\s]*")
_NAME = re.compile(r"(?![IVX]+$)[^\W\d_]{2,}\W?")
_BEARING = re.compile(r"\d+km [NSEW]{1,3} of ")


def header_spans(line: str) -> list[Span]:
    """Find the names in a header. A unit or a zone stays with its name, and Origin Time is one name."""
    text = " " * (len(line := line.expandtabs()) - len(line.lstrip("#% "))) + line.lstrip("#% ")
    spans: list[Span] = []
    for match in NAME_BETWEEN_BLANKS.finditer(text):
        start, end = match.span()
        if (
            spans
            and start == spans[-1][1] + 1
            and "  " in text.strip()
            and _is_one_name(text[slice(*spans[-1])], match[0])
        ):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def header_names(line: str) -> list[str]:
    text = line.expandtabs()
    return [text[start:end] for start, end in header_spans(line)]


def _is_one_name(first: str, second: str) -> bool:
    if not (first.isalpha() and (whole := meaning(f"{first} {second}"))):
        return False
    return not meaning(first) or (len(second) > 1 and whole[2] == second.lower() and whole[0] != "magnitude")


def rows(lines: Iterable[Line], columns: Columns, width: int, header: str = "") -> Iterator[Row | Rejected]:
    """Yield the cells of each line. `header` is the line that names the `width` columns, if there is one."""
    lines = ((number, line.expandtabs().rstrip()) for number, line in lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    splitter = _Splitter([line for _, line in sample], columns, width, header)
    for number, line in chain(sample, lines):
        try:
            yield number, splitter.split(line)
        except ValueError as error:
            yield Rejected(str(error), number)


class _Splitter:
    """A splitter knows where the columns of one table stand, if they stand anywhere."""

    def __init__(self, sample: list[str], columns: Columns, width: int, header: str) -> None:
        timed_by = columns.keys() & {"date", "time", "hour"}
        is_whole = timed_by in ({"date"}, {"time"}) and "day" not in columns
        self._whole_time = columns[min(timed_by)][0].index if is_whole else MAX_COLUMNS
        self._figures = {column.index for role in FIGURES for column in columns.get(role, ())}
        self._position = [columns[role][0].index for role in ("latitude", "longitude") if role in columns]
        self._places = {column.index for column in columns.get("place", ())}
        self._width = width
        self._spans: list[Span] = []
        self._is_padded = False

        worded = [(line, words) for line in sample if _count_figures(line, words := self._words(line)) >= 2]
        counts = Counter(len(words) for _, words in worded)
        if not header and not self._places and counts:
            self._width = max(width, counts.most_common(1)[0][0])  # The user may name only the first columns.
        full = [(line, words) for line, words in worded if len(words) >= self._width]
        self._named = {column.index for found in columns.values() for column in found}
        place = min(self._places, default=self._width)
        # After a place, the words of a row are not counted as its columns are.
        before = [(at, line[slice(*word)]) for line, words in full for at, word in enumerate(words[:place])]
        self._numbers = {at for at, word in before if self._places and _FIGURE.fullmatch(word)} - self._named
        texts = {at for at, word in before if _is_text(word)} - self._numbers
        self._texts = (texts | self._places) - self._figures
        figures_at = Counter(at for at, word in before if _FIGURE.fullmatch(word))
        self._follows_figure = place < self._width and figures_at[place - 1] > len(full) / 2
        self._is_uneven = len(counts) > 1 or self._width not in counts
        if header and self._try(header_spans(header), worded):
            self._is_padded = True
            explanation.tell("cells", "found by their place under the header")
        elif self._try(self._extents(full), worded):
            gaps = {after[0] - before[1] for _, words in full for before, after in pairwise(words)}
            self._is_padded = len(gaps - {1}) > 1
            explanation.tell("cells", "found by their place in the rows that are full")
        else:
            self._spans = []
            explanation.tell("cells", "counted from the left, since the table is not aligned")

    def split(self, line: str) -> list[str]:
        cells = line.split()
        if not _DIGIT.search(line):
            return self._units(line) or cells  # Else it is a rule, a remark or the header again.
        if len(cells) > self._whole_time + 1 and ":" in cells[self._whole_time + 1]:
            cells[self._whole_time : self._whole_time + 2] = [" ".join(cells[self._whole_time : self._whole_time + 2])]
        if len(cells) == self._width and not self._texts:
            return cells
        placed = self._placed(line, self._words(line)) if self._spans else None
        if placed and (self._is_padded or len(cells) >= self._width or placed[-1]):
            return placed
        if len(cells) > self._width and self._width - 1 in self._texts and _is_text(cells[self._width - 1]):
            cells[self._width - 1 :] = [" ".join(cells[self._width - 1 :])]
        if len(cells) < self._width and not self._lacks_only_text(cells):
            raise ValueError(
                f"it has {len(cells)} values for {self._width} columns, and is not aligned so as to show which are "
                "blank; write NaN in each blank cell"
            )
        if (self._is_uneven and self._has_slid(cells)) or self._has_place_too_early(cells):
            raise ValueError("its words and figures do not fall in their columns; align the table, or save it as CSV")
        return cells

    def _has_place_too_early(self, cells: list[str]) -> bool:
        """Tell whether a place's first word stands where other rows have a figure, and so hides a blank cell."""
        if not self._follows_figure or (at := min(self._places)) >= len(cells):
            return False
        is_word = at - 1 not in self._figures and _NAME.fullmatch(cells[at - 1]) and _is_text(cells[at - 1])
        return bool(is_word or _BEARING.match(" ".join(cells[at - 1 :])))

    def _has_slid(self, cells: list[str]) -> bool:
        """Tell whether a text of several words, or of none, may have moved a figure to another column."""
        last_figure = max(self._figures, default=0)
        if any(_is_text(cells[at]) for at in self._numbers if at < len(cells)):
            return True
        for at in (at for at in self._places if at < len(cells)):
            if cells[at].split()[0].lower() in ("km", "mi"):
                return True  # Its distance has gone to the column before.
            if at < last_figure:
                around = (cell for index, cell in enumerate(cells[:last_figure]) if index not in self._named)
                if len(cells) != self._width or _FIGURE.fullmatch(cells[at]) or any(map(_is_text, around)):
                    return True
        return False

    def _units(self, line: str) -> list[str] | None:
        """Put each word of a short line under the one name that it stands below, if there is one for each."""
        cells = [""] * len(self._spans)
        for start, end in self._words(line):
            under = [at for at, span in enumerate(self._spans) if span[0] < end and start < span[1]]
            if len(under) != 1 or cells[under[0]]:
                return None
            cells[under[0]] = line[start:end]
        return cells

    def _lacks_only_text(self, cells: list[str]) -> bool:
        return self._texts.issuperset(range(len(cells), self._width)) and not _is_text(cells[-1])

    def _words(self, line: str) -> list[Span]:
        words = [match.span() for match in islice(_WORD.finditer(line), MAX_COLUMNS)]
        if len(words) > (at := self._whole_time) + 1 and ":" in line[slice(*words[at + 1])]:
            words[at : at + 2] = [(words[at][0], words[at + 1][1])]
        return words

    def _extents(self, full: list[tuple[str, list[Span]]]) -> list[Span]:
        """Return how far each column reaches in the full rows, or nothing if two overlap."""
        if exact := [(line, words) for line, words in full if len(words) == self._width]:
            full = exact
        by_column = islice(zip(*(words for _, words in full), strict=False), self._width)
        spans = [(min(start for start, _ in each), max(end for _, end in each)) for each in by_column]
        return spans if all(before[1] < after[0] for before, after in pairwise(spans)) else []

    def _try(self, spans: list[Span], sample: list[tuple[str, list[Span]]]) -> bool:
        """Take these as the columns' places, and tell whether nearly every row fits them."""
        self._spans = spans
        if len({tuple(words) for _, words in sample}) > 1 and not any("  " in line for line, _ in sample):
            return False  # With no run of blanks anywhere, words can fall under a name only by chance.
        return bool(spans) and sum(bool(self._placed(*row)) for row in sample) >= 0.8 * len(sample) > 0

    def _placed(self, line: str, words: Sequence[Span]) -> list[str] | None:
        """Put each word in the column that it stands in. Return None if that is in doubt for a figure."""
        spans = self._spans
        cells = [""] * len(spans)
        column = last_end = -1
        for start, end in words:
            word = line[start:end]
            first = next((at for at in range(max(column, 0), len(spans)) if spans[at][1] > start), len(spans))
            hits = [at for at in range(first, min(first + 2, len(spans))) if spans[at][0] < end]
            follows = column >= 0 and start == last_end + 1
            in_text = column >= 0 and column not in self._figures and _is_text(cells[column])
            if in_text and follows and (not hits or (column in self._places and _is_text(word))):
                pass  # It is the next word of a text, which may run on under the next name.
            elif len(hits) == 1 or (hits and self._figures.isdisjoint(hits)):
                column = hits[0]
            elif not hits and first > 0 and first - 1 not in self._figures and (in_text or _is_text(word)):
                column = first - 1
            elif hits or not follows or _FIGURE.fullmatch(word):  # Else it is a unit or a hemisphere.
                return None
            if cells[column] and column in self._figures and column != self._whole_time and _FIGURE.fullmatch(word):
                return None
            cells[column], last_end = f"{cells[column]} {word}".lstrip(), end
        return cells if all(cells[at] for at in self._position) else None


def _is_text(word: str) -> bool:
    return not (_FIGURE.fullmatch(word) or values.is_blank(word))


def _count_figures(line: str, words: Sequence[Span]) -> int:
    return sum(bool(_DIGIT.search(line, start, end)) for start, end in words)
