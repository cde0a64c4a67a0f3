"""This module finds the values in JSON text, each with its line: one document, several in a row, or JSON Lines.

A top-level array, and the features of a collection that opens the text, are taken one element at a time, so their
length costs no memory. The standard decoder reads each value. A streaming parser such as ijson would give no lines, and
would refuse NaN and raw tabs, which saved files hold.
"""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, TextIO

from feeds.errors import QuakeshadeError
from feeds.formats import json_records, xml_text
from feeds.formats.options import ReadOptions
from feeds.formats.source import HEAD_BYTES, MAX_MESSAGE_BYTES, MAX_NESTING, RawInput, Records, examine
from feeds.formats.warning_markers import looks_like_warning
from feeds.report import Rejected, Report

_CHUNK = 2**16
_decoder = json.JSONDecoder(strict=False)
_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_CALL = re.compile(r'\s*[\w.$]{0,100}\((?=\s*(?:\[\s*)?\{\s*")')
"""A reply that is meant for a web page's script, as CENC's is, wraps its JSON in a call."""
_GAP = re.compile(r"\s*")
_GAP_IN_LIST = re.compile(r"[\s,]*")
_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+\Z', re.DOTALL)
_FEATURES = re.compile(r'"features"\s*:\s*\[')
_XML_DECLARATION = re.compile(r"\A\s*<\?xml [^>]*>")
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"


def recognises(head: str) -> bool:
    return bool(_START.match(head) or _CALL.match(head)) or _is_json_lines(head)


def read_clean_message(payload: bytes, catalog: str, options: ReadOptions) -> list[Report] | None:
    """Read the usual message, one sound object, quickly. Return None for anything else, and for a long collection."""
    if (
        payload[:1] != b"{"
        or isinstance(options.read_as, str)
        or (len(payload) > HEAD_BYTES and b'"features"' in payload)
    ):
        return None
    try:
        records = list(json_records.read(_load(payload.decode()), None, catalog, options, saved=False))
    except ValueError:
        return None
    reports = [record for record in records if isinstance(record, Report)]
    return reports if len(reports) == len(records) else None


def read(source: RawInput) -> Records:
    if call := _CALL.match(source.head):
        with source.text() as stream:
            inner = stream.read(MAX_MESSAGE_BYTES)[call.end() :].rstrip().removesuffix(";").removesuffix(")")
        for line, value in _values(io.StringIO(inner)):
            yield from json_records.read(value, line, source.catalog, source.options, source.saved)
    elif _is_json_lines(source.head):
        for line, text in source.lines(MAX_MESSAGE_BYTES):
            try:
                value = _load(text)
            except (ValueError, QuakeshadeError) as error:
                warning = looks_like_warning(text.encode(errors="replace"), source.options)
                yield Rejected(f"it is not valid JSON: {getattr(error, 'msg', error)}", line, warning)
            else:
                if isinstance(value, str) and xml_text.recognises(value):
                    yield from _read_xml(value, line, source)
                else:
                    yield from json_records.read(value, line, source.catalog, source.options, source.saved)
    else:
        with source.text() as stream:
            for line, value in _values(stream):
                yield from json_records.read(value, line, source.catalog, source.options, source.saved)


def _read_xml(text: str, line: int, outer: RawInput) -> Records:
    """Read an XML message from a JSON string. Its declaration may name an encoding that it no longer has."""
    payload = _XML_DECLARATION.sub("", text).encode(errors="replace")
    source = examine(lambda: io.BytesIO(payload), outer.catalog, outer.options, outer.note, outer.saved)
    was_read = False
    try:
        for record in xml_text.read(source) if xml_text.recognises(source.head) else [Rejected("it is not XML")]:
            was_read = True
            yield replace(record, line=line) if isinstance(record, Rejected) else record
    except QuakeshadeError as error:
        yield Rejected(str(error), line, not was_read and looks_like_warning(payload))


def _is_json_lines(head: str) -> bool:
    """Look for a whole value on the first line and more below it, or for whole objects after a damaged first line."""
    first, *others = [line.strip().lstrip("\ufeff") for line in head.lstrip().split("\n", 3)[:3]]
    if first.startswith('"<') and _is_whole(first):
        return True
    if not any(others) or first.endswith(("[", "{")):
        return False
    return (first.startswith(("{", "[")) and _is_whole(first)) or all(
        line.startswith("{") and _is_whole(line) for line in others if line
    )


def _is_whole(text: str) -> bool:
    try:
        _decoder.decode(text)
    except (ValueError, RecursionError):
        return False
    return True


def _load(text: str) -> Any:
    try:
        return _shallow(_decoder.decode(text), text)
    except RecursionError:
        raise QuakeshadeError(_TOO_DEEP) from None


def _shallow(value: Any, text: str) -> Any:
    if len(text) > 2 * MAX_NESTING and text.count("[") + text.count("{") > MAX_NESTING:
        level = [value]
        for _ in range(MAX_NESTING + 1):
            kinds = set(map(type, level))
            if list not in kinds and dict not in kinds:
                return value
            if kinds != {list}:
                level = [each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)]
            level = list(chain.from_iterable(level))
        raise QuakeshadeError(_TOO_DEEP)
    return value


def _values(stream: TextIO) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, and hold only the part of the text that has not been decoded yet."""
    text = stream.read(_CHUNK)
    at, counted, line = _start_of_features(text), 0, 1
    in_list = in_collection = at > 0
    while True:
        at = (_GAP_IN_LIST if in_list else _GAP).match(text, at).end()  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, at), at
        if text.startswith("]" if in_list else "[", at):
            in_list, at = not in_list, at + 1
            if in_collection:  # What follows the features is only checked.
                text, at, counted = '{"features":[]' + text[at:], 0, 0
            continue
        try:
            value, end = _decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            ran_out = error.pos > len(text) - 10 or _OPEN_STRING.match(text, error.pos)
            if ran_out and len(text) - at > MAX_MESSAGE_BYTES:
                raise QuakeshadeError(f"line {line}: a record is larger than {MAX_MESSAGE_BYTES >> 20} MiB") from None
            if ran_out and (more := stream.read(max(_CHUNK, len(text) - at))):
                text, at, counted = text[at:] + more, 0, 0
                continue
            if at == len(text) and not in_list:
                return
            line += text.count("\n", at, error.pos)
            at_end = error.pos == len(text) or (ran_out and not text.rstrip().endswith(("}", "]")))
            cause = "it is cut short" if at_end else error.msg
            raise QuakeshadeError(f"line {line}: the JSON cannot be read from here on: {cause}") from None
        except (RecursionError, ValueError) as error:
            cause = _TOO_DEEP if isinstance(error, RecursionError) else "a number has too many digits"
            raise QuakeshadeError(f"line {line}: {cause}") from None
        _shallow(value, text[at:end])
        if in_list or not in_collection:
            yield line, value
        at, in_collection = end, in_collection and in_list


def _start_of_features(text: str) -> int:
    """Find the first feature if a collection of earthquakes opens the text, or return 0. A rupture is read whole."""
    match = _FEATURES.search(text)
    return match.end() if match and '"rupture type"' not in text and _is_whole(text[: match.end()] + "]}") else 0
