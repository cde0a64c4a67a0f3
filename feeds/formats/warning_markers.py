"""This module looks for signs of an early warning or a tsunami warning in a message that cannot be parsed."""

import re

from feeds.formats.cap_tsunami import TSUNAMI_WORDS
from feeds.formats.options import ReadOptions

END_BYTES = 2**16
"""This much of each end of a long message is looked at. Its middle is contours or further records."""

_TRUE = rb'\s*:\s*"?(?:true|yes|1)\b'
# Each of these stands once in a warning, so they can be counted.
_COUNTED = [
    re.compile(pattern)
    for pattern in (
        *(rb'"%b"\s*:' % key for key in (b"Serial", b"ReportNum", b"isCancel", b"Magunitude", b"AnnouncedTime")),
        rb'"type"\s*:\s*"\w+_eew"',
        r'"Title"\s*:\s*"緊急地震速報'.encode(),
        rb'"code"\s*:\s*"?55[26]\b',
        r"Control>\s*<(?:\w+:)?Title>\s*(?:緊急地震速報(?!配信テスト)|津波警報)".encode(),
        rb'"quakeshade_tsunami"',
        rb"<(?:\w+:)?event_message\b",
    )
]
# These may stand several times in one warning: P2PQuake's areas, and the namespaces of QuakeML-RT.
_REPEATED = (b'"scaleFrom"', b"/quakeml-rt/1.", b"/bed-rt/1.")
_OUR_WARNING = re.compile(rb'"warning"\s*:(?!\s*"?(?i:false|null|no|0)\b)')
_CAP_WARNING = re.compile(rb"valueName>\s*(?i:origintime)\s*<")
_CAP_URGENCY = re.compile(rb"urgency>\s*(?i:(immedia)|(past))")
_CAP_TSUNAMI = re.compile(
    f"<(?:\\w+:)?event>(?![^<]{{0,80}}(?:information|statement|cancel))[^<]{{0,80}}(?:{TSUNAMI_WORDS})".encode(),
    re.IGNORECASE,
)
_CAP_TSUNAMI_CENTRE = re.compile(rb"sender>\s*(?:ntwc|ptwc|wcatwc)@")
_TESTS = [
    re.compile(pattern)
    for pattern in (
        rb'"test"(?i:%b)' % _TRUE,
        rb'"isTraining"(?i:%b)' % _TRUE,
        r'"Status"\s*:\s*"(?:訓練|試験)"'.encode(),
        r"Status>\s*(?:訓練|試験)\s*<".encode(),
        rb"""category\s*=\s*["']\s*(?i:test)""",
        rb"status>\s*(?i:exercise|system|test|draft)\s*<",
    )
]


def looks_like_warning(payload: bytes, options: ReadOptions | None = None) -> bool:
    """Say whether a message that cannot be parsed may well hold an early warning that is not a test."""
    return count_warnings(payload, options) > 0


def count_warnings(payload: bytes, options: ReadOptions | None = None) -> int:
    """Estimate how many early warnings a message holds, without those that it marks as tests."""
    if len(payload) > 2 * END_BYTES:
        payload = payload[:END_BYTES] + b" " + payload[-END_BYTES:]
    # Without these two bytes, UTF-16 and XML inside a JSON string read like plain text.
    text = payload.translate(None, b"\0\\")
    counts = [len(marker.findall(text)) for marker in _COUNTED]
    counts += [any(marker in text for marker in _REPEATED), _is_cap_warning(text), _is_cap_tsunami(text)]
    if options and options.description:
        counts.append(options.description.may_be_warning(text))
    if b'"quakeshade"' in text:
        # We write `serial` before `warning`, so it is all that is left of some warnings that were cut short.
        counts.append(len(_OUR_WARNING.findall(text)) if b'"warning"' in text else b'"serial"' in text)
    return max(0, max(counts) - max(len(marker.findall(text)) for marker in _TESTS))


def _is_cap_warning(text: bytes) -> bool:
    immediate, past = urgency.groups() if (urgency := _CAP_URGENCY.search(text)) else (None, None)
    return not past and bool(_CAP_WARNING.search(text) or (immediate and b"earthquake" in text.lower()))


def _is_cap_tsunami(text: bytes) -> bool:
    """Tell whether its event is a tsunami warning, or it is from a tsunami centre and ends before its event."""
    return bool(_CAP_TSUNAMI.search(text) or (_CAP_TSUNAMI_CENTRE.search(text) and b"</event>" not in text))
