"""This module deals with rows that have more or fewer cells than their header, where the table shows why."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from feeds.formats import explanation
from feeds.formats.columns import FIGURES, Columns, meaning
from feeds.formats.delimited import BLANKS, Row
from feeds.formats.header import Table
from feeds.formats.sample import Sample
from feeds.report import Rejected

_NUMBER = re.compile(r"\s*[-+]?[\d.]+\s*")
_LETTER = re.compile(r"[^\W\d_]")


def evened(table: Table, choices: Sequence[str]) -> tuple[Table, Sample]:
    """Return the table and its sample, with a column for R's row numbers, or without tabs that only line it up."""
    sample = Sample(table, choices)
    if not (table.has_header and sample.rows):
        return table, sample
    if _has_row_numbers(sample):
        table = replace(table, headers=["", *table.headers])
    elif table.separator == "\t" and _is_lined_up_with_tabs(sample):
        explanation.tell("cells", "a run of tabs is one separator, since the rows fit the header only so")
        names = _filled(table.headers)
        table = replace(table, headers=names, rows=_without_empty_cells(table, len(names)))
    else:
        return table, sample
    return table, Sample(table, choices)


def _has_row_numbers(sample: Sample) -> bool:
    headers = sample.table.headers
    first = meaning(headers[0])
    if not (first and first[0] in FIGURES) or any(len(cells) != len(headers) + 1 for _, cells in sample.rows):
        return False
    return all(cells[0].strip() == str(number) for number, (_, cells) in enumerate(sample.rows, 1))


def _is_lined_up_with_tabs(sample: Sample) -> bool:
    headers = sample.table.headers
    named = _places(headers)
    full = [cells for _, cells in sample.rows if len(_places(cells)) == len(named)]
    is_shifted = any(_places(cells) != named and _places(cells)[-1] != named[-1] for cells in full)
    is_ragged = any(len(cells) != len(headers) for cells in full)
    return is_shifted and is_ragged and len(full) >= len(sample.rows) / 2


def _places(cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.strip()]


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _without_empty_cells(table: Table, width: int) -> Callable[[], Iterator[Row | Rejected]]:
    def rows() -> Iterator[Row | Rejected]:
        for row in table.rows():
            if isinstance(row, Rejected):
                yield row
            elif len(cells := _filled(row[1])) < width and sum(map(bool, map(_NUMBER.fullmatch, cells))) > 1:
                cause = f"it has {len(cells)} values for {width} columns, and its runs of tabs hide which are blank"
                yield Rejected(f"{cause}; write NaN in each blank cell", row[0])
            else:
                yield row[0], cells

    return rows


class ShortRows:
    """A row that is shorter than most has usually lost only blanks at its end, but it may have lost an earlier cell."""

    def __init__(self, columns: Columns, sample: Sample) -> None:
        table = sample.table
        width = max(_places(table.headers), default=0) + 1
        full = [cells for _, cells in sample.rows if len(cells) >= width]
        is_usual = len(full) > len(sample.rows) / 2 and table.has_header and table.separator not in ("", BLANKS)
        ends_in_text = any(column.index == width - 1 for role in ("place", "type") for column in columns.get(role, ()))
        self.usual_width = (width - ends_in_text) * is_usual
        """A row with fewer cells is short. It is 0 where most rows do not fill the header."""
        self._shapes = [{_shape(cells[at]) for cells in full} for at in range(width)]
        self._vital = [found[0].index for role in FIGURES if role != "depth" and (found := columns.get(role))]
        self._needed = set(self._vital) - {column.index for column in columns.get("magnitude", ())}

    def check(self, cells: list[str]) -> None:
        """Raise if the row fits as well with a blank before its time, its position or its magnitude."""
        last, width = max(at for at in self._vital if at < len(cells)), len(self._shapes)
        shapes = [_shape(cell) for cell in cells]
        for gap, size in product(range(last + 1), range(1, min(width - len(cells), 3) + 1)):
            if self._needed.isdisjoint(range(gap, gap + size)) and all(
                not shapes[at] or shapes[at] in self._shapes[at + size] for at in range(gap, len(cells))
            ):
                raise ValueError(
                    f"it has {len(cells)} values for {width} columns, and they do not show which are blank; "
                    "keep the separator of each blank cell"
                )


def _shape(cell: str) -> str:
    if not _NUMBER.fullmatch(cell.replace(",", ".")):
        return "text" if cell.strip() else ""
    return "decimal" if "." in cell or "," in cell else "whole"


def fitted(cells: list[str], width: int, columns: Columns) -> list[str]:
    """Fit a row that is longer than its header, or raise if the surplus may have pushed a figure out of its column."""
    while not cells[-1].strip():
        cells = cells[:-1]
    # A number is "9", a word is "a", and a blank may be either.
    shape = ["9" if _NUMBER.fullmatch(cell) else "a" if cell.strip() else "." for cell in cells]
    surplus = "".join(shape[width:])
    for size in range(2, min(len(surplus), width, 6) + 1):
        group = "".join(shape[width - size : width])
        groups = [surplus[start : start + size] for start in range(0, len(surplus), size)]
        if "a" in group and group[-1] == "9" and all(_alike(group, each) for each in groups):
            return cells[: width - size] + _own_group(cells, width - size, size, columns)
    # A figure that had been pushed along would stand in the column after the last of them.
    after = max(column.index for role in FIGURES for column in columns.get(role, ())) + 1
    places = [column.index for column in columns.get("place", ())]
    has_points = all("." in cells[columns[role][0].index] for role in ("latitude", "longitude"))
    is_unmoved = after < width and _LETTER.search(cells[after]) and shape[after - 1] != "a"
    ends_in_text = width - 1 in places or all(each.index < width - 1 for found in columns.values() for each in found)
    if is_unmoved and ends_in_text and (has_points or after == width - 1):
        explanation.tell("long rows", "what follows the last column was read as more of its text")
        return [*cells[: width - 1], ", ".join(cell.strip() for cell in cells[width - 1 :])]
    raise ValueError(
        f"it has more values than the {width} columns of the header; quote each value that holds the separator, "
        "or name every column in the header"
    )


def _alike(first: str, second: str) -> bool:
    return len(first) == len(second) and all(a == b or "." in (a, b) for a, b in zip(first, second, strict=True))


def _own_group(cells: list[str], start: int, size: int, columns: Columns) -> list[str]:
    """Of the magnitudes that a row repeats, take one by the origin's author: its Mw, or else its first."""
    groups = [cells[at : at + size] for at in range(start, len(cells), size)]
    authors = [cells[column.index].strip() for column in columns.get("agency", ()) if column.index < start][:1]
    own = [group for group in groups if any(cell.strip() in authors for cell in group if cell.strip())]
    explanation.tell(
        "long rows", f"the last {size} columns repeat; the origin's own author's were read, Mw first, or else the first"
    )
    moments = [group for group in own if any(cell.strip().lower().startswith("mw") for cell in group)]
    return (moments or own or groups)[0]
