"""The files that lie beside a map file and are part of it, and how large they may be."""

import contextlib
import gzip
import struct
import zipfile
from pathlib import Path

MAX_FILE_BYTES = 256 << 20
"""This is 5 kB for each of the most sites that a file may have, and serves only to refuse a wrong file quickly."""


def beside(path: Path, suffix: str) -> Path:
    """Return the file with this suffix, in capitals if that is how it exists."""
    upper = path.with_suffix(suffix.upper())
    return upper if upper.exists() else path.with_suffix(suffix)


def file_stamp(path: Path) -> tuple[tuple[int, int, int], ...]:
    """Return what changes with the file. A Shapefile's attributes and a GeoPackage's latest edits lie beside it."""
    stamp = []
    with contextlib.suppress(OSError, ValueError):
        others = [beside(path, suffix) for suffix in (".dbf", ".shx", ".prj", ".cpg")]
        others += sorted(path.iterdir()) if path.is_dir() else [path.with_name(f"{path.name}-wal")]
        for companion in (path, *others):
            with contextlib.suppress(OSError):
                if (status := companion.stat()).st_size:
                    stamp.append((status.st_ino, status.st_mtime_ns, status.st_size))
    return tuple(stamp)


def check_size(path: Path) -> None:
    """Refuse a file that is over the limit, as it lies or unpacked."""
    size = path.stat().st_size
    if path.suffix.lower() == ".shp":
        size += beside(path, ".dbf").stat().st_size
    elif path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            size = file.seek(MAX_FILE_BYTES + 1)
    elif path.is_file():
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    if size > MAX_FILE_BYTES:
        raise ValueError(f"it holds more than the limit of {MAX_FILE_BYTES >> 20} MiB; remove rows or unused columns")


def check_shapefile(path: Path) -> None:
    """Refuse a Shapefile whose parts are missing or disagree, which GDAL would read in part and without a word."""
    index, attributes = beside(path, ".shx"), beside(path, ".dbf")
    for part in (index, attributes):
        if not part.exists():
            raise ValueError(f"{part.name} is not beside it; copy all the files of the Shapefile")
    with attributes.open("rb") as file:
        records, header_bytes, record_bytes = struct.unpack("<4xIHH", file.read(12).ljust(12, b"\0"))
    shapes = (index.stat().st_size - 100) / 8
    if records != shapes or attributes.stat().st_size < header_bytes + records * record_bytes:
        raise ValueError(f"{attributes.name} does not have a whole row for each shape; save the Shapefile again")
