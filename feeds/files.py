"""Saved catalogues."""

from collections.abc import Iterator
from pathlib import Path

from feeds.formats import parse
from feeds.formats.options import ReadOptions
from feeds.report import Report


def read_catalog(path: Path, options: ReadOptions) -> Iterator[Report]:
    return (record for record in parse(path.read_bytes(), path.name, options) if isinstance(record, Report))
