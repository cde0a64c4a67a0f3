"""Tables for the terminal, in which what a feed wrote stays text."""

import errno
import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, starmap

from rich.cells import cell_len

from feeds.errors import QuakeshadeError
from feeds.report import Report
from monitor.report import wording

_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
_REPORT_HEADINGS = ("time (UTC)", ">latitude", ">longitude", ">depth_km", ">magnitude", "", "catalog", "id", "place")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table. A heading that starts with > has its column flush right; the first 1,000 rows set the widths."""
    lines = ([plain(cell) for cell in row] for row in chain([[text.lstrip(">") for text in headings]], rows))
    first = list(islice(lines, 1000))
    widths = [min(max(map(cell_len, column)), 60) for column in zip(*first, strict=True)]
    with until_the_reader_leaves():
        for line in chain(first, lines):
            cells = []
            for heading, width, cell in zip(headings, widths, line, strict=True):
                gap = " " * (width - (len(cell) if cell.isascii() else cell_len(cell)))
                cells.append(gap + cell if heading.startswith(">") else cell + gap)
            sys.stdout.write("  ".join(cells).rstrip() + "\n")


@contextmanager
def until_the_reader_leaves() -> Iterator[None]:
    """End quietly if the reader of standard output stops, as `head` does. Report any other failure to write."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would flush it again as it ends.
        if error.errno not in _READER_LEFT:
            raise QuakeshadeError(f"standard output: {error.strerror}; it is incomplete: send it elsewhere") from None


def time_cell(time: float | None) -> str:
    return "" if time is None else wording.iso(time).removesuffix("Z")


def print_reports(reports: Iterable[tuple[Report, str]]) -> None:
    """Print a table of reports. Each comes with a remark, perhaps empty, to follow its notes."""
    print_table([*_REPORT_HEADINGS, "notes"], starmap(_report_row, reports))


def _report_row(report: Report, remark: str) -> list[str]:
    numbers = ((report.latitude, 4), (report.longitude, 4), (report.depth_km, 1), (report.magnitude, 2))
    notes = {
        "CANCELLED": report.cancelled,
        "TEST": report.test,
        report.event_type: report.event_type != "earthquake",
        "warning": report.warning,
        "at least this magnitude": report.is_lower_bound,
        "assumed hypocentre": report.assumed_hypocentre,
        remark: True,
    }
    return [
        time_cell(report.origin_time),
        *("" if value is None else f"{value:.{decimals}f}" for value, decimals in numbers),
        *(report.magnitude_type, report.catalog, report.event_id, report.place),
        "; ".join(note for note, holds in notes.items() if holds and note),
    ]


def plain(text: str) -> str:
    """Spell out control and direction characters, so that no message can drive the terminal."""
    if text.isprintable():
        return text
    return "".join(one if one.isprintable() or unicodedata.category(one) == "Zs" else ascii(one)[1:-1] for one in text)
