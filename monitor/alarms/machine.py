"""The state machine. It reads no clock and touches nothing: each call is given the time, and returns what changed."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

from feeds.delivery import Health
from monitor.alarms import commands
from monitor.alarms.affected import JudgedSites
from monitor.alarms.earthquakes import EarthquakeAlarms
from monitor.alarms.ledger import Ledger
from monitor.alarms.outages import Outages, raise_once, report_unjudged, set_failure
from monitor.alarms.records import Alarm, AlarmCommand, AlarmStep
from monitor.alarms.remote_actions import RemoteActions
from monitor.alarms.rules import Rules
from monitor.alarms.timeliness import DAY_S
from monitor.alarms.tsunamis import TsunamiAlarms
from monitor.config import Config
from monitor.config.alarms import Priority
from monitor.config.sites import Site
from monitor.store.event import Change, Event
from monitor.store.tsunami_warnings import TsunamiChange


class Machine:
    """Turns updates and commands into steps. Unless `attended`, its alarms do not wait to be acknowledged."""

    def __init__(self, config: Config, sites: Sequence[Site], *, attended: bool = True) -> None:
        self.ledger = Ledger(config.alarms, attended=attended)
        self.rules = Rules(config, sites)
        self._earthquakes = EarthquakeAlarms(self.ledger, self.rules, config.alarms.aftershock_days * DAY_S)
        self._tsunamis = TsunamiAlarms(self.ledger, self.rules)
        self._outages = Outages(self.ledger, config.alarms.feed_grace_s)
        self._remote = RemoteActions(self.ledger)

    @property
    def due(self) -> float:
        """Give the first moment at which `tick` may have anything to do."""
        return min(self.ledger.due, self._outages.due)

    def judged_sites(self, alarm: Alarm) -> JudgedSites | None:
        """Give all the sites of an open earthquake's alarm, which itself lists only some."""
        return self._earthquakes.judged_sites.get(alarm.event_key)

    def restore(self, logged: Iterable[AlarmStep], feeds: Collection[str], now: float) -> list[AlarmStep]:
        """Go on from an earlier run. What has ended meanwhile is returned; none of it sounds."""
        for change in logged:
            self.ledger.recall(change)
        self.ledger.unconfirmed = {alarm.id for alarm in self.ledger.alarms.values() if alarm.withdrawn}
        self._outages.start(feeds, now)
        return self.tick(now)

    def apply_update(self, update: Change | TsunamiChange | Health, now: float) -> list[AlarmStep]:
        self.ledger.expire(now)
        if isinstance(update, Health):
            self._outages.update_feed(update, now)
        elif isinstance(update, TsunamiChange):
            self._judge_tsunamis(partial(self._tsunamis.update, update), now)
        elif update.event:
            try:
                self._earthquakes.update(update.event, update.backfill, now)
                self._remote.apply_pending(now)
            except Exception as error:  # It must be looked at, and must not end the watch.
                report_unjudged(self.ledger, update.event.preferred.event_id, error, now)
        return self.ledger.take()

    def set_rules(self, rules: Rules) -> None:
        """Judge by other sites and rules from now on. A drawn region stays."""
        rules.set_extra(self.rules.extra)
        self.rules = self._earthquakes.rules = self._tsunamis.rules = rules

    def review(self, event: Event, now: float) -> list[AlarmStep]:
        """Judge an event again after `set_rules`."""
        try:
            self._earthquakes.review(event, now)
        except Exception as error:
            report_unjudged(self.ledger, event.preferred.event_id, error, now)
        return self.ledger.take()

    def review_tsunamis(self, now: float) -> list[AlarmStep]:
        """Judge the tsunami warnings in force again, after the sites, the rules or the drawn region have changed."""
        self._judge_tsunamis(self._tsunamis.review, now)
        return self.ledger.take()

    def _judge_tsunamis(self, judge: Callable[[float], None], now: float) -> None:
        try:
            judge(now)
            self._remote.apply_pending(now)
        except Exception as error:
            report_unjudged(self.ledger, "tsunami", error, now)

    def set_failure(self, part: str, text: str, now: float, priority: Priority = "critical") -> list[AlarmStep]:
        """Note that a part, such as the store, has failed, or with empty text that it works again."""
        set_failure(self.ledger, part, text, now, priority)
        return self.ledger.take()

    def report_lateness(self, text: str, now: float) -> list[AlarmStep]:
        """Say that the watch itself has not kept up."""
        raise_once(self.ledger, "late", "high", text, now)
        return self.ledger.take()

    def apply_command(self, command: AlarmCommand, now: float) -> list[AlarmStep]:
        commands.apply_command(self.ledger, command, now)
        return self.ledger.take()

    def apply_logged_step(self, change: AlarmStep, now: float) -> list[AlarmStep]:
        self._remote.add_logged(change, now)
        return self.ledger.take()

    def apply_remote_action(self, change: AlarmStep, waited: bool, now: float) -> list[AlarmStep]:
        """Apply an acknowledgement or shelf from another console. Unless it `waited` at the broker, it is new."""
        self._remote.add(change, min(change.time, now) if waited else now, now)
        return self.ledger.take()

    def tick(self, now: float) -> list[AlarmStep]:
        self.ledger.expire(now)
        self._outages.tick(now)
        return self.ledger.take()

    def run_to(self, moment: float) -> list[AlarmStep]:
        """Tick at each moment that is due, for a replay or drill that does not run in real time."""
        changes = []
        while (due := self.due) <= moment:
            changes += self.tick(due)
        return changes
