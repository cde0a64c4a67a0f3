"""A STOMP frame is a command, lines of `name:value`, an empty line, a body and a NUL byte.

This follows version 1.2 of the specification. Line ends between frames are heart-beats, and mean nothing more.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from feeds.errors import QuakeshadeError
from feeds.formats import MAX_MESSAGE_BYTES
from feeds.formats.warning_markers import END_BYTES

MAX_HEADER_BYTES = 1 << 16

_COMMANDS = (b"CONNECTED", b"MESSAGE", b"RECEIPT", b"ERROR")
_HEART_BEATS, _EMPTY_LINE = re.compile(rb"[\r\n]*"), re.compile(rb"\n\r?\n")
_ESCAPES = {"\\": "\\\\", ":": "\\c", "\n": "\\n", "\r": "\\r"}
_MEANINGS = {escape: letter for letter, escape in _ESCAPES.items()}


class Frame(NamedTuple):
    """A frame is one thing that a broker said."""

    command: str
    headers: dict[str, str]
    body: bytes = b""
    too_large: bool = False
    """The body passed the size limit, and only its two ends are here."""


def encode(command: str, headers: Mapping[str, str]) -> bytes:
    """Write a frame with no body. The specification leaves the headers of CONNECT unescaped."""
    escapes = str.maketrans({} if command == "CONNECT" else _ESCAPES)
    lines = "".join(f"{name}:{value.translate(escapes)}\n" for name, value in headers.items())
    return f"{command}\n{lines}\n\0".encode(errors="surrogateescape")


class FrameReader:
    """A frame reader takes a broker's bytes in pieces of any size, and never holds much more than one message."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._head: Frame | None = None
        self._length: int | None = None
        self._body = bytearray()
        self._body_bytes = 0

    def read(self, piece: bytes) -> Iterator[Frame]:
        """Yield the frames that this piece completes, and then raise QuakeshadeError if the rest is not STOMP."""
        self._unread += piece
        while (head := self._head or self._read_head()) and self._read_body():
            frame = head._replace(body=bytes(self._body), too_large=self._body_bytes > MAX_MESSAGE_BYTES)
            self._head, self._body, self._body_bytes = None, bytearray(), 0
            yield frame

    def _read_head(self) -> Frame | None:
        del self._unread[: _HEART_BEATS.match(self._unread).end()]  # type: ignore[union-attr]
        word, line_end, _ = self._unread[:12].replace(b"\r", b"\n").partition(b"\n")
        if not any(command == word if line_end else command.startswith(word) for command in _COMMANDS):
            raise QuakeshadeError("the server does not speak STOMP; check the port, and whether it needs stomps://")
        if not (end := _EMPTY_LINE.search(self._unread, 0, MAX_HEADER_BYTES)):
            if len(self._unread) >= MAX_HEADER_BYTES:
                raise QuakeshadeError(f"a frame's headers are larger than the limit of {MAX_HEADER_BYTES >> 10} KiB")
            return None
        command, *lines = self._unread[: end.start()].decode(errors="surrogateescape").split("\n")
        del self._unread[: end.end()]
        headers: dict[str, str] = {}
        for line in lines:
            name, _, value = line.removesuffix("\r").partition(":")
            headers.setdefault(name, re.sub(r"\\.", lambda escape: _MEANINGS.get(escape[0], escape[0]), value))
        length = headers.get("content-length", "").strip()
        if not re.fullmatch(r"[0-9]{0,18}", length):
            raise QuakeshadeError("a frame's content-length is not a count of bytes; check the broker")
        self._head, self._length = Frame(command.removesuffix("\r"), headers), int(length) if length else None
        return self._head

    def _read_body(self) -> bool:
        """Take what has come of the body, and tell whether it has ended."""
        end = self._unread.find(0) if self._length is None else self._length - self._body_bytes
        ended = 0 <= end < len(self._unread)
        count = end if ended else len(self._unread)
        self._body += self._unread[:count]
        self._body_bytes += count
        if (self._length or self._body_bytes) > MAX_MESSAGE_BYTES:
            del self._body[END_BYTES:-END_BYTES]
        if ended and self._unread[end]:
            raise QuakeshadeError("a frame does not end where its content-length says; check the broker")
        del self._unread[: count + ended]
        return ended
