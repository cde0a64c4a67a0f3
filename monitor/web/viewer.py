"""The thread that follows the watch, and makes an edition of the page whenever that may have changed."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

from feeds.errors import QuakeshadeError
from monitor.clock import WallClock
from monitor.config import Config
from monitor.config.sites import Site, SitesSection
from monitor.ingest.messages import CaughtUp, Reloaded, Update
from monitor.ingest.web.link import Batch
from monitor.language import LANGUAGES, thread_language
from monitor.report.briefing import Briefing, first_record, gather
from monitor.situation.assessor import Assessor
from monitor.situation.reloading import unpack_sites
from monitor.situation.snapshot import AssessedEvent, Situation
from monitor.situation.timeline import Timeline
from monitor.web.board import Edition
from monitor.web.health import watch_health
from monitor.web.parts import Parts
from monitor.web.privacy import public_sites, public_updates
from monitor.web.sketch import Sketch
from monitor.web.summary import SummaryWriter

logger = logging.getLogger(__name__)

_SHORTEST_S, _LONGEST_S = 0.1, 0.5
"""Editions are at least the first apart. One is made after the second even if nothing has come."""


class Viewer:
    """A Viewer owns the timeline. Other threads get only what cannot change: editions and briefings."""

    def __init__(self, config: Config, has_password: bool, publish: Callable[[Edition], object]) -> None:
        try:
            sites = config.sites.read(warn=lambda doubt: None, note=lambda note: None)
        except QuakeshadeError:  # The file has been spoilt since the watch read it, and the watch will send its sites.
            sites = ()
        self.sites = sites if has_password else public_sites(sites)
        self.config = config.model_copy(update={"sites": SitesSection.model_construct(places=self.sites)})
        self.turns = 0
        """This counts the editions that have been made and have had their map drawn."""
        self._has_password, self._publish, self._clock = has_password, publish, WallClock()
        self._timeline, self._history_s = Timeline(), 3600 * config.display.history_hours
        self._assessor = Assessor(self.config, self.sites, ticks=time.monotonic)
        self._parts, self._sketch, self._summary = Parts(config), Sketch(config), SummaryWriter()
        self._requests: SimpleQueue[Future[Briefing]] = SimpleQueue()
        self._to_draw: SimpleQueue[tuple[Situation, AssessedEvent | None, Sequence[Site]]] = SimpleQueue()
        self._loaded, self._complete_at, self._forgotten = False, -math.inf, self._clock.now()
        self._worst: tuple[object, AssessedEvent | None] = None, None
        self._map: dict[str, dict[str, str]] = {language: {} for language in LANGUAGES}

    def briefing(self) -> Future[Briefing]:
        """Ask, from any thread, for a briefing on the next edition."""
        self._requests.put(future := Future[Briefing]())
        return future

    def run(self, batches: SimpleQueue[Batch]) -> None:
        threading.Thread(target=self._draw_maps, args=[batches], name="sketch", daemon=True).start()
        self._assessor.warm_up()
        while True:
            with suppress(Empty):
                self._absorb(batches.get(timeout=_LONGEST_S))
            for _ in range(batches.qsize()):
                self._absorb(batches.get())
            try:
                self._make_edition()
            except Exception as error:  # The page says that it is not live, and if this lasts the process is replaced.
                logger.error("it could not be worked out: %r", error)
            time.sleep(_SHORTEST_S)

    def _draw_maps(self, batches: SimpleQueue[Batch]) -> None:
        """Draw the latest edition's map, and call for another edition to show it. No words wait for a map."""
        while True:
            latest = [self._to_draw.get() for _ in range(self._to_draw.qsize() or 1)][-1]
            try:
                drawn = self._sketch.draw(*latest)
            except Exception as error:  # If this lasts, the process is replaced.
                logger.error("the map could not be drawn: %r", error)
                continue
            self.turns += 1
            if drawn != self._map:
                self._map = drawn
                batches.put(Batch([], -math.inf))
                time.sleep(_SHORTEST_S)

    def _absorb(self, batch: Batch) -> None:
        updates: list[Update] = batch.updates if self._has_password else list(public_updates(batch.updates))
        self._timeline.absorb(updates)
        for update in updates:
            self._loaded |= isinstance(update, CaughtUp)
            if isinstance(update, Reloaded):
                self.config, thresholds = unpack_sites(self.config, self.sites, update)
                if thresholds:
                    self.sites = self.config.sites.places
                    self._assessor.set_sites(self.config, thresholds)
        self._complete_at = max(self._complete_at, batch.complete_at)

    def _make_edition(self) -> None:
        if (now := self._clock.now()) - self._forgotten > self._history_s:
            self._forgotten = now
            self._timeline.forget(now - self._history_s)
        situation = self._assessor.assess(self._timeline, now, oldest_s=self._history_s, live=True)
        main, health = self._main(situation), watch_health(situation, self._loaded)
        self._summary.update(situation, main, self.sites, lambda: self._gather(situation, main, None))
        parts, drawn = {}, self._map
        for language in LANGUAGES:
            with thread_language(language):
                words = self._parts.write(situation, health, main, self._summary.lines(main, now))
            parts[language] = words | drawn[language]
        self._publish(Edition(situation, parts, health.state, self._complete_at, self.config, self.sites))
        self._to_draw.put((situation, main, self.sites))
        while not self._requests.empty():
            if (request := self._requests.get()).set_running_or_notify_cancel():
                start = max(now - self._history_s, first_record(self._timeline) or now)
                try:
                    request.set_result(self._gather(situation, main, start))
                except Exception as error:
                    request.set_exception(error)

    def _main(self, situation: Situation) -> AssessedEvent | None:
        """Choose the earthquake that the summary and the report are about."""
        if found := situation.gravest or next(iter(situation.running + situation.recent + situation.cards), None):
            return found
        history = situation.history
        if self._worst[0] != (version := (history, situation.known, len(situation.rows), id(self.sites))):
            key = self._assessor.main_key(self._timeline, situation)
            event = None if key is None else history.event(history.versions(key, situation.known)[-1])
            self._worst = version, self._assessor.describe(event) if event else None
        worst = self._worst[1]
        return next((one for one in situation.events if worst and one.event is worst.event), worst)

    def _gather(self, situation: Situation, main: AssessedEvent | None, shift_start: float | None) -> Briefing:
        if main and not main.revisions:
            versions = situation.history.versions(main.event.key, situation.known)
            main = replace(main, revisions=situation.history.revisions(versions))
        return gather(self.config, self.sites, "live", self._timeline, replace(situation, selected=main), shift_start)
