"""Alarms about the watch itself: a feed that is blind, a part of ours that fails, and a warning that was lost."""

import logging
import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from feeds.delivery import FRESH_S, Health
from feeds.formats.times import from_count
from feeds.transports.hubs import relayed_name
from monitor.alarms.ledger import Ledger
from monitor.alarms.records import Alarm, AlarmChange, is_notice
from monitor.alarms.wording import tidy
from monitor.config.alarms import Priority
from monitor.language import Phrase

logger = logging.getLogger(__name__)

BACKLOG_S = 30.0
"""A feed may still be delivering what it had missed for so long after it connects."""
QUICK_S = 25.0
"""The grace of a feed that is missed this soon runs from its last sign of life, and otherwise from now."""
_JITTER_S = 2.0
"""A hub's times move by so much as its clock is compared with ours."""


class Outages:
    """Raises an alarm for each feed that stays down past its grace, or that has lost a warning."""

    def __init__(self, ledger: Ledger, grace_s: float) -> None:
        self._ledger, self._grace_s = ledger, grace_s
        self._up: dict[str, float] = {}
        self._doubtful: dict[str, tuple[float, Health]] = {}
        """Feeds that are not up, and not yet an alarm, each with the start of its grace."""
        self._inherited: set[str] = set()
        """An earlier run left these hubs' feeds as alarms, and a hub may yet report on them."""

    @property
    def due(self) -> float:
        return min((away for away, _ in self._doubtful.values()), default=math.inf) + self._grace_s

    def update_feed(self, health: Health, now: float) -> None:
        self._inherited.discard(health.feed)
        self._report_unread_warning(health, now)
        if health.state == "up":
            self._up[health.feed] = health.since
            self._doubtful.pop(health.feed, None)
            clear(self._ledger, f"feed:{health.feed}", now)
            return
        self._up.pop(health.feed, None)
        if health.covered:
            self._doubtful.pop(health.feed, None)
        elif not _open(self._ledger, f"feed:{health.feed}"):
            start = health.since if now - health.since <= QUICK_S else now
            away, first = self._doubtful.get(health.feed, (start, health))
            self._doubtful[health.feed] = away, replace(health, since=min(first.since, health.since))

    def tick(self, now: float) -> None:
        while self._inherited and self._up and now - max(self._up.values()) > BACKLOG_S:
            clear(self._ledger, f"feed:{self._inherited.pop()}", now)
        for feed, (away, health) in list(self._doubtful.items()):
            if away > now:  # The clock was set back.
                self._doubtful[feed] = now, replace(health, since=now)
            elif now >= away + self._grace_s:
                del self._doubtful[feed]
                since = f"{from_count(health.since, in_seconds=True):%Y-%m-%d %H:%M:%S} UTC"
                text = tidy(
                    Phrase("Blind on {} since {}: {}", feed, since, health.fault or Phrase("it has not connected"))
                )
                _raise(self._ledger, now, id=f"feed:{feed}", kind="feed", rule="feed lost", text=text, feed=feed)

    def start(self, feeds: Collection[str], now: float) -> None:
        """Clear what an earlier run left open and this one never would."""
        for alarm in list(self._ledger.alarms.values()):
            if alarm.feed and alarm.feed.startswith(relayed_name("")) and alarm.state != "cleared":
                self._inherited.add(alarm.feed)
            elif alarm.kind in ("feed", "fault") and alarm.feed not in feeds and not is_notice(alarm):
                clear(self._ledger, alarm.id, now)

    def _report_unread_warning(self, health: Health, now: float) -> None:
        if health.unread_warning is not None and now - health.unread_warning <= FRESH_S:
            last = self._ledger.alarms.get(f"fault:unreadable:{health.feed}")
            if not last or health.unread_warning > last.announced + _JITTER_S:
                text = Phrase(
                    "A warning on {} could not be read; ask its sender now ({})", health.feed, health.unread_reason
                )
                raise_failure(self._ledger, f"unreadable:{health.feed}", "critical", text, now)


def raise_failure(ledger: Ledger, part: str, priority: Priority, text: str, now: float) -> None:
    """Raise the alarm about this part, afresh if it is open already."""
    rule = f"{part.partition(':')[0]} fault"
    _raise(ledger, now, priority, id=f"fault:{part}", kind="fault", rule=rule, text=tidy(text))


def raise_once(ledger: Ledger, part: str, priority: Priority, text: str, now: float) -> None:
    """Raise the alarm about this part, unless it is open already."""
    if not _open(ledger, f"fault:{part}"):
        raise_failure(ledger, part, priority, text, now)


def set_failure(ledger: Ledger, part: str, text: str, now: float, priority: Priority = "critical") -> None:
    """Keep the alarm about this part open for as long as there is text for it."""
    if not text:
        clear(ledger, f"fault:{part}", now)
    elif not (alarm := _open(ledger, f"fault:{part}")):
        raise_failure(ledger, part, priority, text, now)
    elif alarm.text != tidy(text):
        ledger.enter(AlarmChange(now, replace(alarm, text=tidy(text)), "revised"))


def report_unjudged(ledger: Ledger, event_id: str, error: Exception, now: float) -> None:
    """Raise an alarm for an event that the rules have failed on."""
    logger.debug("an event could not be judged", exc_info=error)
    text = tidy(Phrase("Event {} could not be judged; look at it ({})", event_id, repr(error)))
    if not (alarm := _open(ledger, "fault:rules")) or alarm.text != text:
        raise_failure(ledger, "rules", "critical", text, now)


def clear(ledger: Ledger, name: str, now: float) -> None:
    if alarm := _open(ledger, name):
        ledger.enter(AlarmChange(now, replace(alarm, state="cleared"), "cleared"))


def _raise(ledger: Ledger, now: float, priority: Priority = "high", **fields: Any) -> None:
    ledger.enter(AlarmChange(now, Alarm(priority=priority, raised=now, announced=now, **fields), "raised", sounds=True))


def _open(ledger: Ledger, name: str) -> Alarm | None:
    alarm = ledger.alarms.get(name)
    return alarm if alarm and alarm.state != "cleared" else None
