"""Writing a file whole or not at all."""

import contextlib
import os
from pathlib import Path

from feeds.errors import QuakeshadeError


def write_whole(path: Path, content: bytes) -> None:
    """Put a file in place only once it is complete. A failure leaves whatever was there before."""
    target = path.resolve()
    partial = target.with_name(f".quakeshade-{os.getpid()}.partial")
    written = False
    try:
        partial.write_bytes(content)
        written = True
        partial.replace(target)
    except OSError as error:
        # Windows does not replace a file that another program has open.
        held = ", or close the program that has it open" * (written and isinstance(error, PermissionError))
        raise QuakeshadeError(f"{path}: {error.strerror}; choose a folder that can be written to{held}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
