"""Another package can add a format through the entry point group `quakeshade.formats`. docs/formats.md says how.

A plug-in's code runs only in a thread of its own, which a feed waits for no longer than PATIENCE_S. Whatever it raises
is logged, and whatever it returns is checked as Quakeshade JSON is.
"""

import json
import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from feeds.errors import QuakeshadeError
from feeds.formats import explanation, native, values
from feeds.formats.source import MAX_MESSAGE_BYTES, RawInput, Records
from feeds.report import Rejected, Report

log = logging.getLogger(__name__)

GROUP = "quakeshade.formats"
PATIENCE_S = 5.0
_MOST_REJECTS = 100
"""Our own readers have failed once they have rejected this many records before reading any."""


class FormatPlugin:
    """A format plug-in is one entry point, which is loaded when it is first needed."""

    def __init__(self, entry_point: Any) -> None:
        self.name: str = entry_point.name
        self._entry_point, self._reader = entry_point, None
        self._overdue: threading.Thread | None = None
        self._logged = ""

    def read(self, source: RawInput, named: bool) -> list[Report | Rejected] | None:
        """Return the records, or None if it leaves them to others. One that the user `named` has no such choice."""
        outcome: list[Any] = []
        claimed = threading.Event()
        if not (self._overdue and self._overdue.is_alive()):
            arguments = source, named, claimed, outcome
            thread = threading.Thread(target=self._run, args=arguments, name="format", daemon=True)
            thread.start()
            thread.join(None if source.saved else PATIENCE_S)
            self._overdue = thread if thread.is_alive() else self._overdue
        result = outcome[0] if outcome else f"it has not answered within {PATIENCE_S:g} s"
        if not isinstance(result, str):
            if result is not None:
                explanation.tell("format", f"the plug-in {self.name}")
            return result
        failure = f"the format plug-in {self.name} failed: {result}"
        if failure != self._logged:
            self._logged = failure
            log.warning("%s; mend or uninstall its package", failure)
        warning = getattr(self._reader, "WARNINGS", False) is True and (named or claimed.is_set() or not outcome)
        return [Rejected(failure, warning=warning)] if named or (warning and claimed.is_set()) else None

    def _run(self, source: RawInput, named: bool, claimed: threading.Event, outcome: list[Any]) -> None:
        try:
            reader = self._reader = self._reader or self._entry_point.load()
            if not (named or reader.recognises(source.head)):
                outcome.append(None)
                return
            claimed.set()
            with source.open() as file:
                if len(content := file.read(MAX_MESSAGE_BYTES + 1)) > MAX_MESSAGE_BYTES:
                    raise ValueError(f"its input is larger than the limit of {MAX_MESSAGE_BYTES >> 20} MiB")
            reports = reader.read(content, source.catalog)
            outcome.append([record for report in reports for record in _checked(report, source)])
        except BaseException as error:  # Even sys.exit().
            outcome.append(f"{type(error).__name__}: {values.text(str(error))[:200]}")


def _checked(report: Any, source: RawInput) -> list[Report | Rejected]:
    if not isinstance(report, Report):
        raise TypeError(f"it gave {values.quoted(report)}, not a Report")
    try:
        return native.read(json.loads(native.encode(report)), source.catalog, source.saved)
    except ValueError as error:
        return [Rejected(str(error), warning=bool(report.warning and not report.test))]


@cache
def installed() -> dict[str, FormatPlugin]:
    """Return the plug-ins by name, and load none of them."""
    from importlib.metadata import entry_points

    try:
        return {one.name: FormatPlugin(one) for one in sorted(entry_points(group=GROUP), key=lambda one: one.name)}
    except Exception as error:
        log.warning("no format plug-in is used, since a package's list of entry points cannot be read: %s", error)
        return {}


def read_after(built_in: Callable[[], Records], source: RawInput) -> Records:
    """Yield the records of our own readers or, if those can read none, of the first plug-in that recognises the input.

    So no plug-in can delay or change what we read ourselves, unless the user names it.
    """
    if isinstance(name := source.options.read_as, str):
        if name not in installed():
            raise QuakeshadeError(f"no format plug-in is named {values.quoted(name)}; install its package")
        yield from installed()[name].read(source, named=True) or ()
        return
    held: list[Report | Rejected] = []
    failure, records = None, iter(held[:])
    try:
        for record in (records := built_in()):
            held.append(record)
            if isinstance(record, Report) or len(held) == _MOST_REJECTS:
                break
    except QuakeshadeError as error:
        failure = error.with_traceback(None)
    if (isinstance(held[-1], Rejected) if held else failure) and not source.options.read_as:
        for plugin in installed().values():
            if (found := plugin.read(source, named=False)) is not None:
                yield from found
                return
    yield from held
    if failure:
        try:
            raise failure
        finally:
            del failure  # Its traceback holds this frame, and that cycle would keep the whole message in memory.
    yield from records
