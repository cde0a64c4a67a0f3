"""Every event's consequences, for the JSON. A display works out only those of the few events in front."""

import asyncio
import logging
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from feeds.report import Report
from monitor.config.sites import Site
from monitor.situation.snapshot import AssessedEvent, Consequences, Situation
from monitor.web.board import Edition

logger = logging.getLogger(__name__)

_URGENT_S, _LOOK_S = 120.0, 0.05
"""Nothing waits for a count for the first after an alarm. One who does wait looks for an alarm at the second."""

Basis = tuple[Report, Hashable]
"""Counts rest on a report and its evidence. The impact cannot name them, as it is new after the timeline forgets."""


class Counts:
    """Counts works on a thread, one event at a time and the one in front first, and never holds a warning back."""

    def __init__(self, latest: Callable[[], Edition]) -> None:
        self._latest, self._thread = latest, ThreadPoolExecutor(1, "counts")
        self._counted: dict[Basis, Consequences] = {}
        self._failed: set[Basis] = set()
        self._sites: Sequence[Site] = ()
        self._work: asyncio.Task[None] | None = None

    async def situation(self) -> Situation:
        """Return the latest situation once it is counted. An urgent one comes at once, with the counts so far."""
        self._failed.clear()
        while self._next():
            if not self._work or self._work.done():
                self._work = asyncio.create_task(self._count_all())
            if _is_urgent(self._latest().situation):
                break
            await asyncio.wait([self._work], timeout=_LOOK_S)
        latest = self._latest().situation
        events = (replace(one, consequences=self._counted.get(_basis(one))) for one in latest.events)
        return replace(latest, events=tuple(events))

    def _next(self) -> AssessedEvent | None:
        """Keep the counts that still hold, take in those of the display's threads, and name the first that lacks."""
        events, before = {_basis(one): one for one in self._latest().situation.events}, self._counted
        if self._sites is not (sites := self._latest().sites):
            self._sites, before = sites, {}
        found = ((key, before.get(key) if one.updating else one.consequences) for key, one in events.items())
        self._counted = {key: counted for key, counted in found if counted}
        return next((one for key, one in events.items() if key not in self._counted and key not in self._failed), None)

    async def _count_all(self) -> None:
        while one := self._next():
            counted = Consequences(one.impact, self._latest().config, sites := self._sites)
            try:
                await asyncio.wrap_future(self._thread.submit(counted.work_out))
            except Exception as error:  # The other events are unharmed, and the next request tries again.
                logger.error("%s could not be counted: %r", one.report.event_id, error)
                self._failed.add(_basis(one))
            else:
                if sites is self._sites:
                    self._counted[_basis(one)] = counted


def _basis(one: AssessedEvent) -> Basis:
    return one.report, one.impact.evidence


def _is_urgent(situation: Situation) -> bool:
    announced = (one.announced for one in situation.alarms if one.kind in ("event", "tsunami"))
    return any(one.incoming for one in situation.cards) or any(situation.now - at < _URGENT_S for at in announced)
