"""Each file here reads one format into Reports. A format is recognised by content, never by a name or a transport."""

import io
from collections.abc import Iterator
from functools import partial

from feeds.errors import QuakeshadeError
from feeds.formats import described_table, header, isf, jma, json_text, plugins, table, xml_text
from feeds.formats.options import ReadOptions
from feeds.formats.source import HEAD_BYTES, MAX_MESSAGE_BYTES, RawInput, Records, examine
from feeds.formats.warning_markers import count_warnings, looks_like_warning
from feeds.report import Rejected, Report

__all__ = ["MAX_MESSAGE_BYTES", "TOO_LARGE", "looks_like_warning", "parse", "recognise"]

TOO_LARGE = f"the message is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB"
MAX_EXCESS_REJECTS = 10_000
"""A message's unreadable records may come to outnumber the others by this many."""
MAX_PARTS = 2_000_000
"""A message may have this many lines, XML elements, or JSON lists and objects. Even an empty one has a cost."""
TOO_MANY_PARTS = f"more than the limit of {MAX_PARTS:,} lines, elements, lists or objects"
_PIECE_BYTES = 1 << 18


def parse(payload: bytes, catalog: str, options: ReadOptions = ReadOptions()) -> Iterator[Report | Rejected]:  # noqa: B008
    """Yield the records of one message; a heartbeat has none. `catalog` names those with no catalogue of their own.

    It raises QuakeshadeError only before the first record: an error further on ends the records with a Rejected.
    """
    if len(payload) > MAX_MESSAGE_BYTES:
        raise QuakeshadeError(TOO_LARGE)
    if has_too_many_parts(payload):
        raise QuakeshadeError(f"the message has {TOO_MANY_PARTS}")
    if (reports := json_text.read_clean_message(payload, catalog, options)) is not None:
        yield from reports
        return
    source = examine(lambda: io.BytesIO(payload), catalog, options, note=lambda assumption: None, saved=False)
    if not source.head.strip() and len(payload) <= HEAD_BYTES:
        return
    count = rejects = warnings = 0
    try:
        for record in plugins.read_after(partial(_read_message, source), source):
            count += 1
            warnings += (record.warning or bool(getattr(record, "tsunami", None))) and not (
                isinstance(record, Report) and record.test
            )
            yield record
            if (rejects := rejects + isinstance(record, Rejected)) - (count - rejects) == MAX_EXCESS_REJECTS:
                raise QuakeshadeError(f"the rest was not read, after {rejects:,} unreadable records")
    except QuakeshadeError as error:
        if not count:
            raise
        yield Rejected(str(error), warning=count_warnings(payload, options) > warnings)


def _read_message(source: RawInput) -> Records:
    return recognise(source) or table.read([header.find(source) or header.named_by_user(source)], source)


def has_too_many_parts(payload: bytes) -> bool:
    if len(payload) <= MAX_PARTS:
        return False

    def count(mark: bytes) -> int:
        """Count piece by piece, since no other thread runs during a call."""
        pieces = range(0, len(payload), _PIECE_BYTES) if mark[:1] in payload else ()
        return sum(payload.count(mark, start, start + _PIECE_BYTES + len(mark) - 1) for start in pieces)

    return max(count(b"\n"), count(b"\r"), count(b"<") - count(b"</"), count(b"[") + count(b"{")) > MAX_PARTS


def recognise(source: RawInput) -> Records | None:
    """Return the records if the format announces itself. What is left can only be a table or a bulletin."""
    own = source.options.description
    for reader in (xml_text, json_text) if own else (isf, xml_text, json_text, jma):
        if reader.recognises(source.head):
            return reader.read(source)
    return described_table.read(source, own) if own else None
