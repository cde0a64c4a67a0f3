"""Alarms about the watch itself: a feed that is blind, and a part of ours that fails."""

import math
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from feeds.delivery import Health
from feeds.transports.failure import plain
from feeds.transports.hubs import relayed_name
from monitor.alarms.ledger import Ledger
from monitor.alarms.records import Alarm, AlarmChange

BACKLOG_S = 30.0
"""For how long after it connects a feed may still be delivering what it had missed."""


class Outages:
    def __init__(self, ledger: Ledger, grace_s: float) -> None:
        self._ledger, self._grace_s = ledger, grace_s
        self._up: dict[str, float] = {}
        self._doubtful: dict[str, Health] = {}
        """Feeds that are not up, and not yet an alarm."""
        self._unheard: set[str] = set()
        """Feeds that an earlier run left as alarms. A hub may yet speak of them."""

    @property
    def due(self) -> float:
        return min(one.since for one in self._doubtful.values()) + self._grace_s if self._doubtful else math.inf

    def is_steady(self, moment: float) -> bool:
        return bool(self._up) and moment - max(self._up.values()) > BACKLOG_S

    def hear(self, health: Health, now: float) -> None:
        self._unheard.discard(health.feed)
        if health.state == "up":
            self._up[health.feed] = health.since
            self._doubtful.pop(health.feed, None)
            self._clear(f"feed:{health.feed}", now)
            return
        self._up.pop(health.feed, None)
        if health.covered:
            self._doubtful.pop(health.feed, None)
        elif not self._is_open(f"feed:{health.feed}"):
            self._doubtful[health.feed] = replace(health, since=self._doubtful.get(health.feed, health).since)

    def tick(self, now: float) -> None:
        while self._unheard and self.is_steady(now):
            self._clear(f"feed:{self._unheard.pop()}", now)
        for feed, health in list(self._doubtful.items()):
            if health.since > now:  # The clock was set back.
                self._doubtful[feed] = replace(health, since=now)
            elif now >= health.since + self._grace_s:
                del self._doubtful[feed]
                since = f"{datetime.fromtimestamp(health.since, UTC):%Y-%m-%d %H:%M:%S} UTC"
                text = plain(f"Blind on {feed} since {since}: {health.fault or 'it has not connected'}")
                alarm = Alarm(
                    id=f"feed:{feed}",
                    kind="feed",
                    priority="high",
                    rule="feed lost",
                    text=text,
                    raised=now,
                    announced=now,
                    feed=feed,
                )
                self._ledger.enter(AlarmChange(now, alarm, "raised", sounds=True))

    def fault(self, part: str, text: str, now: float) -> None:
        if not text:
            self._clear(f"fault:{part}", now)
        elif not self._is_open(f"fault:{part}") or self._ledger.alarms[f"fault:{part}"].text != plain(text):
            alarm = Alarm(
                id=f"fault:{part}",
                kind="fault",
                priority="critical",
                rule=f"{part} fault",
                text=plain(text),
                raised=now,
                announced=now,
            )
            self._ledger.enter(AlarmChange(now, alarm, "raised", sounds=True))

    def start(self, feeds: Collection[str], now: float) -> None:
        """Clear what an earlier run left open and this one never would."""
        for alarm in list(self._ledger.alarms.values()):
            if alarm.feed and alarm.feed.startswith(relayed_name("")) and alarm.state != "cleared":
                self._unheard.add(alarm.feed)
            elif alarm.kind != "event" and alarm.feed not in feeds:
                self._clear(alarm.id, now)

    def _is_open(self, name: str) -> bool:
        return name in self._ledger.alarms and self._ledger.alarms[name].state != "cleared"

    def _clear(self, name: str, now: float) -> None:
        if self._is_open(name):
            self._ledger.enter(AlarmChange(now, replace(self._ledger.alarms[name], state="cleared"), "cleared"))
