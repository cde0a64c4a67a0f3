"""Bytes to Reports, one file a format."""

from collections.abc import Iterator

from feeds.formats import native
from feeds.formats.options import ReadOptions
from feeds.report import Rejected, Report

MAX_MESSAGE_BYTES = 64 * 2**20


def parse(payload: bytes, catalog: str, options: ReadOptions = ReadOptions()) -> Iterator[Report | Rejected]:
    for line in payload.splitlines():
        yield native.decode(line)
