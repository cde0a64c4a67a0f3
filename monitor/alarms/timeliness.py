"""Whether a change is news, and whether the sender's clock agrees with ours.

A report that looks old either is old, or meets a clock that is wrong. Old reports come as a feed connects, so one
that comes later on, and that was issued promptly by its sender's own clock, is taken for news.
"""

from typing import Literal

from feeds.report import Report
from monitor.store.event import Event

STALE_S = 3600.0
DAY_S = 86400.0
AHEAD_S, BEHIND_S = 5.0, 60.0
"""How far a warning's time of issue may lie from our clock without remark."""

Timeliness = Literal["news", "late", "old", "history"]
"""News sounds. What is late raises a silent alarm, what is old only a critical one, and history none."""


def timeliness(event: Event, backfill: bool, steady: bool, now: float) -> Timeliness:
    """`steady` says that the feeds are past any backlog."""
    report = event.preferred
    assert report.origin_time is not None
    age_s = now - report.origin_time
    if not backfill:
        if age_s <= STALE_S:
            return "news"
        if now - event.first_received <= STALE_S:
            issued = _issued(event)
            prompt = report.warning if issued is None else issued - report.origin_time <= STALE_S
            if prompt and steady and age_s <= DAY_S:
                return "news"
            if report.warning:
                return "late"
    return "late" if abs(age_s) <= STALE_S else "old" if abs(age_s) <= DAY_S else "history"


def skew_s(report: Report, now: float) -> float | None:
    """Our clock less the sender's, if a live report shows them to disagree."""
    assert report.origin_time is not None
    lag_s = now - (report.updated_time if report.warning and report.updated_time else report.origin_time)
    urgent = report.warning or lag_s > STALE_S
    return round(lag_s) if lag_s < -AHEAD_S or (urgent and lag_s > BEHIND_S) else None


def remark(skew_s: float | None) -> str:
    if skew_s is None:
        return ""
    size = abs(skew_s)
    span = f"{size:.0f} s" if size < 120 else f"{size / 60:.0f} min" if size < 7200 else f"{size / 3600:.0f} h"
    return f"; the clocks disagree by {span}" if skew_s < 0 else f"; it is {span} late, or the clocks disagree"


def _issued(event: Event) -> float | None:
    return max((one.updated_time for one in event.solutions if one.updated_time is not None), default=None)
