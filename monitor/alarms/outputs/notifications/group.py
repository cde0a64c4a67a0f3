"""What one group is told, and when.

A group remembers the last thing that it was told of each alarm, and is told again when the alarm as it stands is news
beside that. So it does not matter which steps came between, or whether the watch was restarted. The memory is kept in
the store's outbox, as steps under a key of its own, and is written together with the messages that it accounts for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from feeds.hub import digest
from monitor.alarms.affected import JudgedSites, includes
from monitor.alarms.outputs.notifications.composer import MOST_SITES, UNANSWERED
from monitor.alarms.outputs.notifications.own_sites import OwnSites, combined
from monitor.alarms.outputs.outbox import Outbox
from monitor.alarms.records import PRIORITIES, Alarm, AlarmChange, AlarmStepName, is_notice
from monitor.alarms.thresholds import Thresholds, spelling
from monitor.alarms.timeliness import DAY_S, STALE_S
from monitor.alarms.wire import step_id
from monitor.config.alarms import GroupSection, Subject

REPEAT_S = 900.0
"""A failure of the watch that comes and goes is told at most so often."""


@dataclass(slots=True)
class FollowedAlarm:
    """A FollowedAlarm is an alarm as it stands, with what its earlier steps add."""

    alarm: Alarm
    has_sounded: bool = False
    named_sites: bool = False
    """It listed sites when it last asked to be acknowledged. If it lists none now, its estimate has fallen."""
    waiting_since: float | None = None
    """This is the first sounding that nobody has acknowledged. An escalation does not start the wait afresh."""
    stepped_s: float = 0.0
    """The clock has been set forward by this much since the alarm last asked to be acknowledged."""

    def step_clock(self, step_s: float) -> None:
        """Allow for the clock having been set, which neither ages an alarm nor puts its escalation off."""
        self.stepped_s += step_s
        if self.waiting_since is not None:
            self.waiting_since += step_s


class Group:
    """Decides what is news to one group, and gives that to its addresses."""

    def __init__(self, settings: GroupSection, addresses: Sequence[Outbox]) -> None:
        self.settings, self.addresses = settings, addresses
        self.key = digest("told", settings.name, bool(settings.sites or settings.types))
        self.on_change: Callable[[str, AlarmChange | None], None] = lambda name, step: None
        """It is called as an outbox's is, with what the group remembers and forgets."""
        self.told: dict[str, AlarmChange] = {}
        self._has_sites = bool(settings.sites or settings.types)
        self._own: OwnSites | None = None
        self._examined: dict[str, JudgedSites] = {}

    def own_sites(self, thresholds: Thresholds) -> OwnSites:
        if not self._own or self._own.thresholds is not thresholds:
            self._own = OwnSites(self.settings, thresholds)
        return self._own

    def consider(self, followed: FollowedAlarm, judged: JudgedSites | None, now: float) -> None:
        """Send whatever is news of an alarm."""
        alarm, told = followed.alarm, self.told.get(followed.alarm.id)
        if told and alarm.kind in ("feed", "fault"):
            if alarm.raised == told.alarm.raised or not (is_notice(alarm) or abs(now - told.time) >= REPEAT_S):
                return
            told = None
        if alarm.withdrawn:
            if told and not told.alarm.withdrawn:
                withdrawn = replace(told.alarm, withdrawn=True, state="cancelled", records=alarm.records)
                self._tell(
                    AlarmChange(
                        now, replace(alarm, sites=(), more_sites=0) if alarm.tsunami else withdrawn, "cancelled"
                    )
                )
            return
        if alarm.state == "cleared" or not (told or self._is_due(followed, now)):
            return
        standing = told.alarm if told and not told.alarm.withdrawn else None
        if standing and alarm.tsunami and alarm.tsunami.state == "in force" and not self._of_tsunami(alarm):
            lifted = replace(alarm, tsunami=alarm.tsunami._replace(state="lifted"), sites=(), action="")
            self._tell(AlarmChange(now, replace(lifted, withdrawn=True, state="cancelled"), "cancelled"))
            return
        if not (news := self._news(followed, standing, judged)):
            return
        what: AlarmStepName = "escalated" if standing else "raised"
        if not told and self.settings.unacknowledged_s and subject_of(alarm) != "tests":
            unanswered = replace(news, announced=followed.waiting_since or alarm.announced)
            self._tell(AlarmChange(now, news, what), AlarmChange(now, unanswered, what, subject=UNANSWERED))
        else:
            self._tell(AlarmChange(now, news, what))

    def merge(self, gone: str, into: str, now: float) -> None:
        """Count what was told of one alarm as told of the alarm that has taken it in."""
        theirs, ours = self.told.get(gone), self.told.get(into)
        if not theirs or theirs.alarm.withdrawn:
            return
        both = [one.alarm for one in (theirs, ours) if one and not one.alarm.withdrawn]
        worst = max(both, key=lambda alarm: (alarm.urgency, alarm.severity))
        first, last = both[0].crossed, both[-1].crossed
        crossed = combined(first, last) if self._has_sites else first + last * (first != last)
        self._remember(AlarmChange(now, replace(worst, id=into, crossed=crossed), "raised"))

    def forget(self, is_open: Callable[[str], bool], now: float) -> None:
        """Forget the alarms that have ended, a day after the group was last told of them."""
        self._examined = {name: judged for name, judged in self._examined.items() if is_open(name)}
        for name in [name for name, told in self.told.items() if now - told.time > DAY_S and not is_open(name)]:
            self.on_change(step_id(self.told.pop(name)), None)

    def _is_due(self, followed: FollowedAlarm, now: float) -> bool:
        """Tell whether the time has come to tell the group of an alarm that it has not heard of."""
        alarm, settings = followed.alarm, self.settings
        wait_s, subject = settings.unacknowledged_s or 0, subject_of(alarm)
        age_s = now - followed.stepped_s - alarm.announced
        if subject not in settings.about or not followed.has_sounded or age_s > STALE_S + wait_s:
            return False
        unanswered = followed.waiting_since is not None and now - followed.waiting_since >= wait_s
        is_urgent = alarm.urgency >= PRIORITIES.index(settings.priority)
        return subject == "tests" or (is_urgent and (unanswered or not wait_s))

    def _news(self, followed: FollowedAlarm, told: Alarm | None, judged: JudgedSites | None) -> Alarm | None:
        """Narrow an alarm to what concerns the group, or return None if none of that is worse than it was told."""
        alarm = followed.alarm
        if alarm.kind != "event":
            if told and alarm.announced == told.announced:
                return None
            return self._of_tsunami(alarm) if alarm.tsunami else alarm
        has_risen = not told or alarm.urgency > told.urgency or alarm.severity > told.severity
        if not self._has_sites:
            return alarm if has_risen or (told and not includes(told.crossed, alarm.crossed)) else None
        if not (alarm.sites or followed.named_sites):  # Nothing says that the group's sites are spared.
            return replace(alarm, crossed=told.crossed if told else b"") if has_risen else None
        if not judged or self._examined.get(alarm.id) is judged:
            return None
        self._examined[alarm.id] = judged
        if not (news := self.own_sites(judged.thresholds).news(judged, told.crossed if told else b"")):
            return None
        found, levels = news
        return replace(alarm, sites=found.sites, more_sites=found.more, action="", crossed=levels)

    def _of_tsunami(self, alarm: Alarm) -> Alarm | None:
        """Narrow a tsunami warning. It is kept from a group only if it is known to touch none of the group's sites."""
        assert alarm.tsunami
        if alarm.tsunami.state != "in force":
            return None
        if not self._has_sites:
            return alarm
        names, types = ({*map(spelling, values)} for values in (self.settings.sites, self.settings.types))
        own = tuple(site for site in alarm.sites if spelling(site.name) in names or spelling(site.type) in types)
        is_spared = not own and alarm.tsunami.reach == "sites" and not (alarm.more_sites or alarm.tsunami.unplaced)
        return None if is_spared else replace(alarm, sites=own, more_sites=0)

    def _tell(self, step: AlarmChange, message: AlarmChange | None = None) -> None:
        self._remember(_shortened(step))
        message = _shortened(message or step)
        # A sounding step's id depends on `crossed`, and each message needs one of its own.
        alarm = replace(message.alarm, crossed=digest(step.time, step.alarm.crossed.hex()).encode())
        for address in self.addresses:
            if alarm.id != f"fault:output:{address.name}":
                address.put(replace(message, alarm=alarm, sounds=True))

    def _remember(self, step: AlarmChange) -> None:
        if before := self.told.get(step.alarm.id):
            self.on_change(step_id(before), None)
        self.told[step.alarm.id] = step
        self.on_change(step_id(step), step)


def subject_of(alarm: Alarm) -> Subject:
    if alarm.kind in ("feed", "fault"):
        return "tests" if alarm.id == "fault:test" else "watch"
    return "earthquakes" if alarm.kind == "event" else "tsunamis"


def _shortened(step: AlarmChange) -> AlarmChange:
    sites, more = step.alarm.sites, step.alarm.more_sites
    return replace(step, alarm=replace(step.alarm, sites=sites[:MOST_SITES], more_sites=more + len(sites[MOST_SITES:])))
