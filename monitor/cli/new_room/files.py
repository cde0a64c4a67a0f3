"""A room is its configuration and a folder beside it, in which `init` notes how far it has come."""

import hashlib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from feeds.errors import QuakeshadeError
from monitor.store.selection import Box


class SetupRecord(BaseModel):
    """A SetupRecord holds what a later run needs in order to go on from an earlier one."""

    region: Box
    catalog: str
    """This is the FDSN service for past earthquakes."""
    fetched_until: float | None = None
    reports: int = 0
    """The store held this many by then. One that holds fewer has been replaced."""
    own_feeds: bool = False
    """The configuration's feeds were given, and not chosen."""
    digests: set[str] = set()
    """These tell a file that init wrote from one that the user has edited."""

    def wrote(self, path: Path) -> bool:
        return _digest(path.read_bytes()) in self.digests


@dataclass(frozen=True, slots=True)
class RoomFiles:
    """RoomFiles names a room's files, all of which lie beside its configuration so that they can move together."""

    config: Path

    @property
    def folder(self) -> Path:
        return self.config.with_name(f"{self.config.stem}-data")

    @property
    def belts(self) -> Path:
        return self.folder / "belts.geojson"

    @property
    def _record(self) -> Path:
        return self.folder / "init.json"

    def relative(self, path: Path) -> str:
        """Spell a path as the configuration must: from its own folder, with forward slashes."""
        whole = path.parent.resolve() / path.name
        try:
            spelt = Path(os.path.relpath(whole, self.config.resolve().parent)).as_posix()
        except ValueError:  # It is on another drive.
            spelt = whole.as_posix()
        if re.search("[\0-\x1f\ud800-\udfff]", spelt):
            raise QuakeshadeError(
                f"{spelt!a}: a configuration cannot name this path, which is not plain text; rename it"
            )
        return whole.as_posix() if spelt.startswith("~") else spelt  # That would be read as a home folder.

    def load(self) -> SetupRecord | None:
        """Read the record. Without one nothing is lost: every file counts as edited, and the catalogue is read anew."""
        try:
            return SetupRecord.model_validate_json(self._record.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def save(self, record: SetupRecord) -> None:
        self.folder.mkdir(exist_ok=True)
        _write_whole(self._record, record.model_dump_json(indent=1).encode())

    def write(self, path: Path, text: str, record: SetupRecord) -> None:
        """Write one of the room's files. It is noted first, so that an interruption cannot make it look edited."""
        content = text.encode()
        record.digests.add(_digest(content))
        self.save(record)
        if not path.exists() or path.read_bytes() != content:
            _write_whole(path.resolve(), content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write_whole(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves either the old content or the new."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
