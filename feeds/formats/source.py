"""Every reader is handed a raw input, keeps to these limits, and sets a bad record aside in the same way."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats.options import ReadOptions
from feeds.report import Rejected, Report

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_NESTING = 256
"""JSON or XML may have this many levels. It is libxml2's own limit."""
HEAD_BYTES = 2**20
"""This much of the start is looked at to recognise a format. It is also the longest line of a table."""

_CODE_PAGES = ["utf_8", "gb18030", "cp932", "cp950", "cp1252", "cp1254", "cp1251", "cp1253"]
"""Windows saves catalogues in these. Given every encoding, the detector takes a few words for a rare one."""

Records = Iterator[Report | Rejected]
Opener = Callable[[], BinaryIO]
"""It opens a new stream at the first byte."""

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
"""Plain code raises these when it walks a record that is not shaped as its format says."""


@dataclass(frozen=True, slots=True)
class RawInput:
    """A raw input is a file or a message that is still to be read, with the text of its start as `head`."""

    open: Opener
    head: str
    encoding: str
    catalog: str
    options: ReadOptions
    note: Callable[[str], None]
    """It tells the user of an assumption."""
    saved: bool
    """This is a file, which its user can correct, and not a feed's message."""

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), self.encoding, errors="replace")

    def lines(self, limit: int = HEAD_BYTES) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, with its number."""
        with self.text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, limit), ""), 1):
                if len(line) == limit:
                    raise QuakeshadeError(f"line {number} is longer than the limit of {limit >> 20} MiB")
                # Each of several joined files may start with a byte-order mark.
                if (line := line.lstrip("\ufeff")) and not line.isspace():
                    yield number, line


def examine(open_: Opener, catalog: str, options: ReadOptions, note: Callable[[str], None], saved: bool) -> RawInput:
    """Read the start of a file or a message, by which its encoding and its format are recognised."""
    with open_() as stream:
        start = stream.read(HEAD_BYTES)
    encoding = options.encoding or encoding_of(start)
    head = io.TextIOWrapper(io.BytesIO(start), encoding, "replace").read()
    return RawInput(open_, head, encoding, catalog, options, note, saved)


def encoding_of(start: bytes) -> str:
    """Name the encoding. Valid Unicode is never guessed at, as a detector can take repetitive Chinese for Cyrillic."""
    unicode = json.detect_encoding(start)
    if unicode != "utf-8" or "\ufffd" not in start.decode(unicode, "replace")[:-1]:
        return unicode
    from charset_normalizer import from_bytes

    whole_lines = start.rpartition(b"\n")[0] if len(start) == HEAD_BYTES else start
    best = from_bytes(whole_lines, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else unicode


def rejected(error: Exception, line: int | None, warning: bool = False) -> Rejected:
    if isinstance(error, KeyError):
        return Rejected(f"it has no {error}", line, warning)
    reason = str(error) if isinstance(error, ValueError) else "it is not laid out as its format says"
    return Rejected(reason, line, warning, needs_option=isinstance(error, OptionNeeded))


def attempt(line: int | None, read: Callable[..., Report], *arguments: Any) -> Report | Rejected:
    try:
        return read(*arguments)
    except MALFORMED as error:
        return rejected(error, line)
