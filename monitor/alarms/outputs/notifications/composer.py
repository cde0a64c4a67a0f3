"""The words of a notification. They are chosen as it is sent, so a countdown is never older than its message."""

import math
import re
from datetime import UTC
from zoneinfo import ZoneInfo

from feeds.formats.times import from_count
from feeds.transports.failure import plain
from monitor.alarms.outputs.notifications.services import Notification
from monitor.alarms.records import AffectedSite, AlarmChange
from monitor.alarms.tsunami_words import TITLES
from monitor.config import Config
from monitor.config.alarms import GroupSection
from monitor.language import Phrase, translate
from monitor.seismology.scales import SCALES

UNANSWERED = "unanswered"
"""This is the subject of a step that goes to a second group. Its alarm's `announced` is when the wait began."""
MOST_SITES = 10
RECENT_S = 60.0
"""The title of anything older gives its time."""
_LONGEST_TITLE = 120
_INERT = str.maketrans("<>@[]`*", "＜＞＠［］｀＊")
"""Chat services make mentions and links of these even in plain text. Their wide forms read the same and do nothing."""


class Composer:
    """Words the steps of one group in its language, with the times of the room."""

    def __init__(self, group: GroupSection, config: Config) -> None:
        self._language, self._link = group.language or config.display.language, config.web.url
        self._zone = ZoneInfo(config.display.timezone) if config.display.timezone else UTC
        self._has_sites = bool(group.sites or group.types)

    def compose(self, step: AlarmChange, now: float, most_bytes: int) -> Notification:
        """Word a step. Sites are left off, and counted, until the body fits."""
        title = self._title(step, now)
        for count in range(min(len(step.alarm.sites), MOST_SITES), -1, -1):
            body = "\n".join([*map(self._line, self._lines(step, now, count)), *filter(None, [self._link])])
            if count <= 1 or len(f"{title}\n{body}".encode()) <= most_bytes:
                break
        return Notification(title, body, step.alarm.priority, self._link)

    def _title(self, step: AlarmChange, now: float) -> str:
        alarm = step.alarm
        title = self._earthquake(step) if alarm.kind == "event" else _cut(translate(alarm.text, self._language), 70)
        if alarm.tsunami:
            title = Phrase("{}, {}", Phrase(TITLES[alarm.tsunami.level]), alarm.tsunami.agency)
        if alarm.kind == "event" and alarm.sites and not alarm.withdrawn:
            title = Phrase("{}, {}", _shaking(alarm.sites[0]), title)
        if alarm.tsunami and alarm.tsunami.state == "lifted":
            title = Phrase("No longer covers us: {}", title)
        elif step.what == "cancelled":
            title = Phrase("Cancelled: {}", title)
        elif step.subject == UNANSWERED:
            title = Phrase("Not acknowledged: {}", title)
        elif step.what == "escalated":
            title = Phrase("Worse: {}", title)
        if now - (since := alarm.announced if step.what == "raised" else step.time) > RECENT_S:
            title = Phrase("From {}: {}", self._clock_time(since, now, zone=False), title)
        return _cut(self._line(title), _LONGEST_TITLE)

    def _lines(self, step: AlarmChange, now: float, count: int) -> list[str]:
        alarm, lines = step.alarm, list[str]()
        sites, more = alarm.sites[:count], len(alarm.sites) - count + alarm.more_sites
        if step.subject == UNANSWERED:
            waited = (self._clock_time(moment, now, zone=False) for moment in (alarm.announced, step.time))
            lines.append(Phrase("Nobody acknowledged this alarm between {} and {}.", *waited))
        if alarm.tsunami:
            lines.append(alarm.text)
            if (action := translate(alarm.action, self._language)) not in translate(alarm.text, self._language):
                lines.append(_cut(action, 400))
            lines += [Phrase("In its areas: {}", _cut(site.name, 80)) for site in sites]
            lines += [Phrase("More sites: {}", f"{more:,}")] * bool(more)
            if self._has_sites and not (alarm.sites or alarm.withdrawn):
                lines.append(Phrase("Your sites may be in its areas."))
            return [*lines, Phrase("Issued at {}.", self._clock_time(alarm.tsunami.issued, now))]
        if step.what == "cancelled":
            lines.append(Phrase("Its sender has withdrawn this warning."))
            lines += [Phrase("No longer expected: {}", _shaking(site)) for site in sites]
        else:
            lines += [self._site(site, now, timed=alarm.skew_s is None) for site in sites]
        if more:
            lines.append(Phrase("More sites: {}", f"{more:,}"))
        if step.what != "cancelled":
            lines += self._context(step, now, sites)
        if alarm.kind == "event" and alarm.origin_time is not None:
            lines.append(Phrase("Origin at {}.", self._clock_time(alarm.origin_time, now)))
        elif step.what != "cancelled":
            lines.append(Phrase("Raised at {}.", self._clock_time(alarm.announced, now)))
        return lines

    def _context(self, step: AlarmChange, now: float, sites: tuple[AffectedSite, ...]) -> list[str]:
        alarm, lines = step.alarm, list[str]()
        if alarm.action and not any(site.action for site in sites):
            lines.append(_cut(alarm.action, 300))
        if any(site.s_time is not None for site in sites):
            if alarm.skew_s is None:
                lines.append(Phrase("Estimates, as of {}.", self._clock_time(now, now)))
            else:
                lines.append(Phrase("There is no countdown, since the report is late or the clocks disagree."))
        is_narrowed = self._has_sites and alarm.kind == "event"
        lines.append(self._earthquake(step) if is_narrowed and sites else alarm.text)
        if is_narrowed and not sites:
            lines.append(Phrase("This alarm names no site. Yours may be affected."))
        return lines

    def _site(self, site: AffectedSite, now: float, timed: bool) -> str:
        words = _shaking(site)
        if timed and site.s_time is not None:
            if site.s_time > now:
                words = Phrase("{}, S wave in {} s", words, math.floor(site.s_time - now))
            else:
                words = Phrase("{}, S wave arrived at {}", words, self._clock_time(site.s_time, now, zone=False))
        return Phrase("{} → {}", words, _cut(site.action, 200)) if site.action else words

    def _earthquake(self, step: AlarmChange) -> str:
        """Give the size and the place, which open an alarm's text. The rest may be about other people's sites."""
        return re.split(r"[:;] |[：；]", translate(step.alarm.text, self._language), maxsplit=1)[0]

    def _clock_time(self, moment: float, now: float, zone: bool = True) -> str:
        then, present = (from_count(one, in_seconds=True).astimezone(self._zone) for one in (moment, now))
        offset = f"{then:%z}"
        name = " UTC" + f"{offset[:3]}:{offset[3:5]}" * bool(then.utcoffset())
        return f"{then:%Y-%m-%d }" * (then.date() != present.date()) + f"{then:%H:%M:%S}" + name * zone

    def _line(self, words: str) -> str:
        """Translate what is ours, and make it one line in which nothing is markup."""
        # A Phrase around it keeps a site's action from being looked up in the catalogue.
        return plain(translate(Phrase("{}", words), self._language)).translate(_INERT)


def _shaking(site: AffectedSite) -> str:
    name = _cut(site.name, 80)
    scale = next((one for one in SCALES.values() if one.key == site.scale), None)
    if scale and site.intensity_class:
        return Phrase("{}: {} {}", name, Phrase(scale.name), site.intensity_class)
    return Phrase("{}: intensity unknown", name)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
