"""The slow side of a situation: new evidence and contoured zones on one thread, and consequences on another.

A frame never waits for any of it. An event keeps what was last worked out for it until the next is ready. Unlike a
BackgroundTask, which answers one latest request, this serves many events, and one that fails must hold up no other.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from feeds.evidence import Evidence
from feeds.report import Report
from monitor.background import RETRY_S
from monitor.pacing import between_frames
from monitor.shaking.consequences import Consequences
from monitor.shaking.impact import Impact
from monitor.situation.snapshot import AssessedEvent, Contours, MapStatus

_MOST_WITH_CONSEQUENCES = 4
_MAPS_AFTER_S, _COUNTS_AFTER_S = 0.3, 1.5
"""While waves are on their way, each revision's card and first zones have the processor to themselves for so long."""


class Progress(NamedTuple):
    """This is what has been worked out for one event."""

    row: int = -1
    """It belongs to this row of the history or to earlier ones, so it is not shown in a rewind to before that."""
    evidence: tuple[Evidence, ...] = ()
    """An impact that rests on these is quick to make."""
    contours: Contours | None = None
    consequences: Consequences | None = None
    files: object = None
    """The layer files and the height tiles were in this state when the consequences were begun."""


_NOTHING = Progress()
Gain = dict[str, Any]
"""A step gives new values for some fields of an event's progress."""
Step = Callable[[AssessedEvent, Progress], Gain]


class _Lane:
    """A lane takes one step at a time on its own thread, and passes over an event for a while after it has failed."""

    def __init__(self, name: str, ticks: Callable[[], float]) -> None:
        self.running: tuple[int, Future[Gain]] | None = None
        self.failed: dict[int, tuple[float, BaseException]] = {}
        self.busy, self.began = False, math.inf
        self._name, self._ticks, self._thread = name, ticks, ThreadPoolExecutor(1, name)

    def choose(self, steps: dict[AssessedEvent, Step]) -> tuple[AssessedEvent, Step] | None:
        """Choose the first of the steps that are lacking which may begin now."""
        keys, now = {one.event.key for one in steps}, self._ticks()
        self.failed = {key: failure for key, failure in self.failed.items() if key in keys}
        due = [(one, step) for one, step in steps.items() if now >= self.failed.get(one.event.key, (now,))[0]]
        self.busy = bool(due or self.running)
        return due[0] if due and not self.running else None

    def begin(self, one: AssessedEvent, step: Step, before: Progress) -> None:
        def work() -> Gain:
            return {**step(one, before), "row": one.versions[-1]}

        self.running, self.began = (one.event.key, self._thread.submit(between_frames, work)), self._ticks()

    def collect(self, wait: bool) -> tuple[int, Gain] | None:
        """Return the key and the gain of a step that has ended. One that failed gains nothing."""
        if not self.running or not (wait or self.running[1].done()):
            return None
        (key, future), self.running = self.running, None
        if error := future.exception():
            self.failed[key] = self._ticks() + RETRY_S, error
            return key, {}
        self.failed.pop(key, None)
        return key, future.result()

    def close(self) -> None:
        """Wait for the step that is running. A later one starts another thread."""
        self._thread, old = ThreadPoolExecutor(1, self._name), self._thread
        old.shutdown()


class Mapper:
    """A Mapper works out what the most pressing events lack. Counting can take seconds, so no map waits for it."""

    def __init__(
        self,
        prepare: Callable[[AssessedEvent], object],
        consequences: Callable[[Impact], Consequences],
        ticks: Callable[[], float],
    ) -> None:
        """`prepare` works an event's impact out with all its evidence, which leaves the slow parts in their caches."""
        self.status = MapStatus()
        self.files: object = None
        """Whoever watches the layer files and the height tiles changes this when they change."""
        self._prepare, self._consequences, self._ticks = prepare, consequences, ticks
        self._lanes = self._maps, self._counts = _Lane("maps", ticks), _Lane("consequences", ticks)
        self._progress: dict[int, Progress] = {}
        self._in_front: Report | None = None
        self._revised = -math.inf

    def progress(self, key: int, row: int) -> Progress:
        found = self._progress.get(key, _NOTHING)
        return found if found.row <= row else _NOTHING

    def forget(self) -> None:
        """Forget everything, for another history has other rows."""
        self._progress = {}
        for lane in self._lanes:
            lane.running, lane.failed = None, {}

    def collect(self, wait: bool) -> bool:
        """Take in the steps that have ended, and tell whether there were any."""
        ended = [found for lane in self._lanes if (found := lane.collect(wait))]
        for key, gain in ended:
            before = self._progress.get(key, _NOTHING)
            self._progress[key] = before._replace(**gain)._replace(row=max(before.row, gain.get("row", -1)))
        return bool(ended)

    def go_on(self, ranked: Sequence[AssessedEvent], focus: AssessedEvent | None, wait: bool) -> None:
        """Begin the next steps, where none is running."""
        rows, now = {one.event.key: one.versions[-1] for one in ranked}, self._ticks()
        self._progress = {key: found for key, found in self._progress.items() if found.row <= rows.get(key, -2)}
        for found in self._progress.values():
            if found.consequences and found.files != self.files:
                found.consequences.outdated = True
        in_front = next((one.report for one in ranked[:1] if one.incoming), None)
        if in_front != self._in_front:
            self._in_front, self._revised = in_front, now if in_front else -math.inf
        ranked = list(dict.fromkeys([focus, *ranked] if focus else ranked))
        mapping = {one: step for one in ranked if (step := self._map_step(one))}
        first = ranked[:_MOST_WITH_CONSEQUENCES]
        counting: dict[AssessedEvent, Step] = {one: self._count for one in first if one.updating and one not in mapping}
        for lane, steps, after_s in (self._maps, mapping, _MAPS_AFTER_S), (self._counts, counting, _COUNTS_AFTER_S):
            if (chosen := lane.choose(steps)) and (wait or now - self._revised >= after_s):
                lane.begin(*chosen, self._progress.get(chosen[0].event.key, _NOTHING))
        error = next((error for lane in self._lanes for _, error in lane.failed.values()), None)
        behind_s = now - self._maps.began if self._maps.running else 0
        self.status = MapStatus(any(lane.busy for lane in self._lanes), behind_s, error)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()

    def _map_step(self, one: AssessedEvent) -> Step | None:
        if one.impact.evidence.attached != one.event.evidence:
            return self._take_evidence
        contoured = one.is_real and one.impact.forecast and one.impact.forecast.contoured
        return self._contour if contoured and not one.has_own_contours else None

    def _take_evidence(self, one: AssessedEvent, before: Progress) -> Gain:
        self._prepare(one)
        return {"evidence": one.event.evidence}

    def _contour(self, one: AssessedEvent, before: Progress) -> Gain:
        assert one.impact.forecast
        zones = one.impact.forecast.zones(earlier=before.contours.zones if before.contours else ())
        return {"contours": Contours(one.impact, tuple(zones))}

    def _count(self, one: AssessedEvent, before: Progress) -> Gain:
        files, earlier = self.files, before.consequences
        same = earlier and earlier.impact is one.impact
        consequences = earlier.with_files_reread() if earlier and same else self._consequences(one.impact)
        consequences.work_out()
        return {"consequences": consequences, "files": files}
