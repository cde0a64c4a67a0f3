"""This module reads saved catalogues."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from feeds.errors import OptionNeeded, QuakeshadeError
from feeds.formats import bulletins, explained, explanation, header, plugins, recognise, table, times, values, workbook
from feeds.formats.delimited import BLANKS
from feeds.formats.options import ReadOptions
from feeds.formats.source import RawInput, Records, examine
from feeds.namesakes import Origin, origin_of, told_apart
from feeds.report import Rejected, Report

log = logging.getLogger(__name__)

_SKIPS_SHOWN = 5
_YEAR_100 = times.instant("0100-01-01T00:00")
_PACKED = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"Rar!", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd")


def read_catalog(path: str | PathLike[str], options: ReadOptions = ReadOptions()) -> Iterator[Report]:  # noqa: B008
    """Yield the file's reports in its own order, in a catalogue named after it. Skips and assumptions are logged."""
    try:
        read = partial(_records, Path(path), options)
        records = explained.records(read, partial(log.info, "%s:\n%s", path)) if options.explain else read()
        yield from _good_reports(records, Path(path))
    except OSError as error:
        raise QuakeshadeError(f"{path}: {error.strerror or error}; check the path and its permissions") from None
    except QuakeshadeError as error:
        raise type(error)(f"{path}: {error}") from None


def read_catalogs(paths: Sequence[Path], options: ReadOptions) -> Iterator[Report]:
    """Yield the reports of each file in turn, named as importing them all would name them."""
    earlier: dict[tuple[str, str], Origin] = {}
    reports: list[Report] = []
    for path in paths:
        earlier.update(((one.catalog, one.event_id), origin_of(one)) for one in reports)
        yield from (reports := list(told_apart(read_catalog(path, options), path, lambda names: earlier)))


def _records(path: Path, options: ReadOptions) -> Records:
    if options.timezone:
        times.read_zone(options.timezone)
    with path.open("rb") as file:
        if not file.seekable():
            raise QuakeshadeError("a pipe cannot be read twice, as a catalogue is; save it to a file first")
        signature = file.read(100)
    if signature.startswith(_PACKED):
        raise QuakeshadeError("it is compressed; unpack it first")
    if b"\0" in signature or signature.startswith(b"MS\3"):
        from feeds.waveforms import is_miniseed

        if is_miniseed(path):
            raise QuakeshadeError("it is miniSEED; give it to replay, render, situation or stations with --inventory")
    note = partial(log.warning, "%s: %s", path)
    source = examine(lambda: path.open("rb"), values.text(path.name), options, note, saved=True)
    return plugins.read_after(partial(_read, path, signature, source), source)


def _read(path: Path, signature: bytes, source: RawInput) -> Records:
    if signature.startswith(workbook.SIGNATURES):
        if source.options.description:
            raise QuakeshadeError("a [[format]] table describes text, not a workbook; save it as CSV, or use --columns")
        is_csz = b"events.csv" in signature  # ObsPy's zipped format.
        return (is_csz and bulletins.read(path, source)) or workbook.read_binary(source)
    if not source.head.strip():
        raise QuakeshadeError("the file is empty")
    if not source.head.lstrip().startswith("<"):  # XML names its own.
        explanation.tell("encoding", source.encoding)
    if not (source.encoding.startswith("utf") or source.options.encoding or source.head.lstrip().startswith("<")):
        source.note(
            f"it is not Unicode and was read as {source.encoding}; if names look wrong, save it as UTF-8, "
            "or give --encoding, such as cp949 for Korean"
        )
    if records := recognise(source):
        return records
    found = header.find(source)
    # A bulletin can have a line that passes for the header of a table set out with blanks or tabs.
    could_be_bulletin = not found or (found.has_header and found.separator in (BLANKS, "\t"))
    return (could_be_bulletin and bulletins.read(path, source)) or table.read(
        [found or header.named_by_user(source)], source
    )


def _good_reports(records: Records, path: Path) -> Iterator[Report]:
    """Yield the reports and log the rejects. The log waits for a good record, so a file with none fails in one line."""
    held: list[Rejected] = []
    read = skipped = 0
    misdated = False
    for record in records:
        if isinstance(record, Rejected):
            skipped += 1
            if skipped <= _SKIPS_SHOWN:
                held.append(record)
        else:
            read += 1
        while held and read:
            log.warning("%s: skipped %s", path, _described(held.pop(0)))
        if isinstance(record, Report):
            if not (misdated or _YEAR_100 <= (time := record.origin_time or 0) <= times.FAR_FUTURE):
                misdated, date = True, times.iso(time)[:10]
                when = "in the future" if time > 0 else "that may lack their century"
                log.warning("%s: it has dates %s, such as %s; correct the years in the file", path, when, date)
            yield record
    if held:
        kind = OptionNeeded if held[0].needs_option else QuakeshadeError
        raise kind(f"no record can be read ({skipped:,} tried); correct {_described(held[0])}")
    if skipped > _SKIPS_SHOWN:
        log.warning("%s: skipped %s records in all, and read %s", path, f"{skipped:,}", f"{read:,}")


def _described(record: Rejected) -> str:
    return f"{f'line {record.line}' if record.line else 'a record'}: {record.reason}"
