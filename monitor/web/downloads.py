"""The situation's JSON and the report. Each is made only when it is asked for, and once for all who ask."""

import asyncio
import json
import pickle
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from feeds.errors import QuakeshadeError
from monitor.language import LANGUAGES
from monitor.situation.document import document
from monitor.web.board import Board, Edition
from monitor.web.counts import Counts
from monitor.web.viewer import Viewer

_REPORT_S, _REPORT_PATIENCE_S = 60.0, 120.0
"""A report is kept for the first, unless a card, a tsunami or the logbook changes. Writing may take the second."""


class _Shared:
    """Keeps the last thing that was made, and makes one at a time. A client that leaves does not stop the work."""

    def __init__(self, make: Callable[[], Awaitable[bytes]], version: Callable[[], object]) -> None:
        self._make, self._version = make, version
        self._work: asyncio.Future[bytes] | None = None
        self._made: object = None

    async def get(self) -> bytes:
        if (earlier := self._work) and self._made != self._version():
            await asyncio.wait([earlier])
        work = self._work
        if not work or (work is earlier and work.done() and (work.exception() or self._made != self._version())):
            self._made, work = self._version(), asyncio.ensure_future(self._make())
            self._work = work
        return await asyncio.shield(work)


class Downloads:
    """Downloads makes the JSON on a thread and the report in a process, so that neither holds up the streams."""

    def __init__(self, board: Board, viewer: Viewer) -> None:
        self._board, self._viewer = board, viewer
        self._counts = Counts(lambda: self._edition)
        self._printing = asyncio.Lock()
        self.document = _Shared(self._document, lambda: self._edition.situation)
        self.reports = {one: _Shared(partial(self._report, one), self._report_version) for one in LANGUAGES}

    @property
    def _edition(self) -> Edition:
        assert self._board.edition
        return self._board.edition

    async def _document(self) -> bytes:
        situation = await self._counts.situation()
        return await asyncio.to_thread(lambda: json.dumps(document(situation)).encode())

    def _report_version(self) -> object:
        situation = self._edition.situation
        cards = {(one.event.key, one.versions[-1]) for one in situation.cards}
        warnings = [(one.warning, one.state) for one in situation.tsunamis]
        return time.monotonic() // _REPORT_S, cards, warnings, situation.logbook, id(self._viewer.sites)

    async def _report(self, language: str) -> bytes:
        async with self._printing, asyncio.timeout(_REPORT_PATIENCE_S):
            briefing = replace(await asyncio.wrap_future(self._viewer.briefing()), language=language)
            packed = await asyncio.to_thread(pickle.dumps, briefing)
            pipe = asyncio.subprocess.PIPE
            command = sys.executable, "-P", "-m", f"{__package__}.printer"
            process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
            try:
                page, errors = await process.communicate(packed)
            finally:
                if process.returncode is None:
                    process.kill()
        if process.returncode:
            raise QuakeshadeError(errors.decode(errors="replace").strip().rpartition("\n")[2])
        return page
