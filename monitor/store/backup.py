"""A copy of the store at one moment, made while others go on writing."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from feeds.errors import QuakeshadeError
from monitor.store.log import Log


def back_up(log: Log, target: Path) -> None:
    """The copy appears whole or not at all, and replaces nothing."""
    if target.exists():
        raise QuakeshadeError(f"{target}: it exists already; name a new file for the backup")
    try:
        with TemporaryDirectory(prefix=".backup-", dir=target.resolve().parent) as folder:
            log.database.all("VACUUM INTO ?", str(part := Path(folder, "store.sqlite")))
            with part.open("rb+") as file:
                os.fsync(file.fileno())
            part.rename(target)
    except OSError as error:
        raise QuakeshadeError(f"{target}: {error.strerror}; check its folder") from None
    except QuakeshadeError as error:
        raise QuakeshadeError(
            f"{target}: it was not written: {error.__cause__}; check that its disk has room"
        ) from None
