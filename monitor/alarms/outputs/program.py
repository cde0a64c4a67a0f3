"""Steps given to a program on its standard input, for sirens and relays.

It is run from a thread, since the selector loop that MQTT needs has no subprocesses on Windows.
"""

import shutil
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from feeds.errors import QuakeshadeError
from feeds.hub import digest
from feeds.transports.failure import Unavailable, plain
from monitor.alarms.outputs.detached import start_detached
from monitor.alarms.outputs.outbox import Notify, Outbox
from monitor.alarms.records import AlarmStep
from monitor.alarms.wire import encode
from monitor.operating_system import OWN_SESSION, kill_group

MOST_ERROR_BYTES = 1 << 20
_LAST_WORDS_S = 0.2
"""Standard error is read for so long after a failure. Something that the program started may hold it open."""


class Program(Outbox):
    """Runs a program once for each step. It has taken the step when it exits with status 0."""

    timeout_text = "it did not end in time, and was killed"

    def __init__(self, command: Sequence[str], folder: Path, notify: Notify) -> None:
        # An argument may be a secret.
        name = plain(Path(command[0].split(" -")[0]).name)
        super().__init__(f"command:{name}", digest("command", *command), notify)
        if not folder.is_dir():
            raise QuakeshadeError(f"{self.name}: there is no folder {folder} to run it in")
        if not (found := shutil.which(str(folder.absolute() / command[0]) if _is_path(command[0]) else command[0])):
            raise QuakeshadeError(
                f"{self.name}: no such program, or it is not executable; give a name on the PATH or a path such as "
                "./siren, and each argument as an item of its own"
            )
        self.path = Path(found).absolute()
        self._command, self._folder = [str(self.path), *command[1:]], folder
        self._complaint = ""
        """A spell of failures keeps its first words, so that an alarm about it is not revised at every try."""

    async def _send(self, step: AlarmStep, name: str) -> None:
        run = _Run(self._command, self._folder, encode(step) + b"\n")
        try:
            trouble = await start_detached(run.complete)
        except BaseException:
            run.kill()
            raise
        self._complaint = trouble and (self._complaint or trouble)
        if trouble:
            raise Unavailable(self._complaint)


class _Run:
    """One run of the program, which another thread may kill at any moment, even before it has begun."""

    def __init__(self, command: list[str], folder: Path, given: bytes) -> None:
        self._command, self._folder, self._given = command, folder, given
        self._process: subprocess.Popen[bytes] | None = None
        self._killed, self._error_bytes, self._last_words = False, 0, b""

    def complete(self) -> str:
        """Run it to its end, and return what went wrong, or empty text."""
        try:
            process = self._process = subprocess.Popen(
                self._command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                cwd=self._folder,
                **OWN_SESSION,
            )
        except OSError as error:
            return f"it cannot be started: {error.strerror}"
        if self._killed:
            self.kill()
        (reader := threading.Thread(target=self._read_errors, args=[process], name="output", daemon=True)).start()
        assert process.stdin
        with suppress(OSError), process.stdin:  # A relay need not read what it is given.
            rest = memoryview(self._given)
            while rest:
                rest = rest[process.stdin.write(rest) :]
        if not (status := process.wait()):
            return ""
        reader.join(_LAST_WORDS_S)
        if self._error_bytes > MOST_ERROR_BYTES:
            return f"it wrote more than {MOST_ERROR_BYTES >> 20} MiB of errors, and was killed"
        words = plain(self._last_words.decode(errors="replace").strip().rpartition("\n")[2])[:160]
        ending = f"it exited with status {status}" if status > 0 else f"it was ended by signal {-status}"
        return f"{ending}: {words}" if words else ending

    def kill(self) -> None:
        """End it, and where there are process groups all that it has started."""
        self._killed = True
        if self._process and self._process.returncode is None:
            kill_group(self._process)

    def _read_errors(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stderr
        with process.stderr:
            while piece := process.stderr.read(1 << 16):
                self._error_bytes += len(piece)
                self._last_words = (self._last_words + piece)[-1000:]
                if self._error_bytes > MOST_ERROR_BYTES:
                    return self.kill()


def _is_path(program: str) -> bool:
    return Path(program).name != program
