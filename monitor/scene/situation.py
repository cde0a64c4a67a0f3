"""What a story means at one moment: which events deserve a card, and what they do to the sites."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from feeds.delivery import Health
from feeds.report import Report
from monitor.alarms.records import IMPACT_CLASSES, PRIORITIES, Alarm, Shelf
from monitor.config import Config
from monitor.config.sites import Site
from monitor.scene.history import History
from monitor.scene.story import Story
from monitor.seismology.impact import Impact, Row, board, impact, nearby_sites
from monitor.store.event import Event
from monitor.terrain.ellipsoid import Array

MOST_CARDS = 6
_IMMINENT_S = 600
"""For this long after its origin an event comes before older ones, however strong those were."""


@dataclass(frozen=True, slots=True)
class Card:
    event: Event
    versions: list[int]
    """Its rows in the history so far."""
    alarm: Alarm | None
    tag: str
    impact: Impact

    @property
    def report(self) -> Report:
        return self.event.preferred

    @property
    def severity(self) -> float:
        return float(np.nan_to_num(self.impact.severities, nan=-math.inf).max(initial=-math.inf))


@dataclass(frozen=True, slots=True)
class Situation:
    now: float
    history: History
    known: int
    rows: Array
    """Of the events that are shown."""
    oldest_s: float
    alarms: list[Alarm]
    """Those that are open, the most pressing first."""
    shelves: list[Shelf]
    health: list[Health]
    cards: list[Card]
    """Of the most pressing alarms, then of the selected event if it has none."""
    selected: Card | None
    sites: tuple[Site, ...]
    board: list[Row]

    @property
    def focus(self) -> Card | None:
        """The card that is shown in full, and that keys act on."""
        return self.selected or next(iter(self.cards), None)

    @property
    def unacknowledged(self) -> list[Alarm]:
        return [alarm for alarm in self.alarms if alarm.unacknowledged]


class Assessor:
    def __init__(self, config: Config) -> None:
        self.own_sites = config.sites.read()
        self._nearby = functools.lru_cache(16)(nearby_sites)
        self._impacts: dict[tuple[int, int], tuple[Impact, tuple[Site, ...]]] = {}
        self._settings = config.shaking

    def assess(
        self, story: Story, now: float, selected_key: int | None = None, oldest_s: float = math.inf
    ) -> Situation:
        history, alarms = story.history, story.alarms(now)
        known = history.known(now)
        rows = history.current(known)
        if oldest_s < math.inf:
            rows = rows[history["origin_time"][rows] >= now - oldest_s]
        alarms.sort(key=lambda alarm: (_urgency(alarm, now), alarm.magnitude or 0), reverse=True)

        subjects: dict[int | None, Alarm | None] = {}
        for alarm in alarms:
            if alarm.kind == "event" and (len(subjects) < MOST_CARDS or alarm.event_key == selected_key):
                subjects.setdefault(alarm.event_key, alarm)
        subjects.setdefault(selected_key, None)
        found = [
            (event, versions, subject)
            for key, subject in subjects.items()
            if key is not None and (versions := history.versions(key, known))
            if (event := history.changes[versions[-1]].event)
        ]
        # A distant event's towns would bury those of the one in front of the operator.
        ahead = [event for event, _, _ in found if now - (event.preferred.origin_time or 0) < _IMMINENT_S]
        chosen = [event for event, _, _ in found if event.key == selected_key] + ahead or [e for e, _, _ in found[:1]]
        sites = self.own_sites or self._nearby(tuple(event.preferred for event in chosen))

        before, self._impacts = self._impacts, {}
        cards = []
        for event, versions, subject in found:
            its_sites = sites if self.own_sites or event in chosen else self._nearby((event.preferred,))
            key = id(event.preferred), id(its_sites)
            self._impacts[key] = before.get(key) or (impact(event.preferred, self._settings, its_sites), its_sites)
            tag = story.tags.get(subject.id, "") if subject else ""
            cards.append(Card(event, versions, subject, tag, self._impacts[key][0]))
        cards.sort(key=lambda card: (_urgency(card.alarm, now)[:3] if card.alarm else (), card.severity), reverse=True)
        selected = next((card for card in cards if card.event.key == selected_key), None)
        on_board = ahead + [event for event in chosen if event not in ahead]
        impacts = {card.event.key: card.impact for card in cards if card.event in on_board}
        health = list(story.health.at(now).values())
        return Situation(
            now,
            history,
            known,
            rows,
            oldest_s,
            alarms,
            story.shelves(now),
            health,
            cards,
            selected,
            sites,
            board(impacts, now),
        )


def _urgency(alarm: Alarm, now: float) -> tuple[int, ...]:
    imminent = now - alarm.announced < _IMMINENT_S
    live = alarm.state == "active"
    return imminent, live, PRIORITIES.index(alarm.priority), IMPACT_CLASSES.index(alarm.impact)
