"""What Windows, macOS and Linux each do in their own way: stopping a process, its share of the machine, its console."""

import ctypes
import io
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

STOP_SIGNALS = [signal.SIGTERM, signal.SIGINT]
"""These ask a process to stop. On Windows only Ctrl-C and Ctrl-Break can be sent: `terminate` kills outright."""
OWN_GROUP: dict[str, Any]
"""These options of `Popen` keep Ctrl-C from a child, so that its parent decides when it ends. It stays in the session:
Linux may share the processor equally between sessions, and then niceness counts only within one."""
OWN_SESSION: dict[str, Any]
"""These also take the terminal from it, so that a question put there fails at once."""

if sys.platform == "win32":
    STOP_SIGNALS.append(signal.SIGBREAK)
    OWN_GROUP = OWN_SESSION = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP, OWN_SESSION = {"process_group": 0}, {"start_new_session": True}


@contextmanager
def on_stop_signal(stop: Callable[[], object]) -> Iterator[None]:
    """Call `stop` on the main thread at each signal to stop, except at one that the process has been told to ignore."""
    with ExitStack() as undo:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                undo.callback(signal.signal, number, signal.signal(number, lambda *_caught: stop()))
        yield


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    """End a process that leads its own group or session and, except on Windows, all that it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def lower_priority(niceness: int) -> None:
    """Give way to other processes, with at least this niceness. Windows has one step for it."""
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, subprocess.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(max(niceness - os.nice(0), 0))


def prepare_output() -> None:
    """Let any text be printed. Windows would write a file or a pipe in a code page, which lacks most scripts."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@contextmanager
def console_kept_moving() -> Iterator[None]:
    """Turn off a Windows console's QuickEdit. With it one click holds up the next line of the log, and so an alarm."""
    with ExitStack() as undo:
        if sys.platform == "win32":
            import msvcrt

            quick_edit, extended_flags, kernel, mode = 0x40, 0x80, ctypes.windll.kernel32, ctypes.c_ulong()
            with suppress(OSError):  # A service has no console.
                undo.callback(os.close, keyboard := os.open("CONIN$", os.O_RDWR))
                console = ctypes.c_void_p(msvcrt.get_osfhandle(keyboard))
                if kernel.GetConsoleMode(console, ctypes.byref(mode)):
                    undo.callback(kernel.SetConsoleMode, console, mode)
                    kernel.SetConsoleMode(console, mode.value & ~quick_edit | extended_flags)
        yield


def allow_open_files(count: int) -> None:
    """Raise the limit on open files and sockets towards this count. Windows has no such limit on sockets."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, count)), hard))


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))
