"""Which timeline the display shows, and at what time: a live watch, a rewind of it, a replay, or a drill.

During a rewind or a drill the watch goes on underneath, and a real alarm takes the screen back.

Each window has a console. Two in one process share what has been received, the drill and a stall, and each has its
own moment and situation, so that a selection or a rewind at the desk never shows on the wall.
"""

import gc
import getpass
import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from feeds.errors import QuakeshadeError
from monitor.alarms.records import Acknowledge, Alarm, AlarmChange
from monitor.alarms.region import AlarmRegion
from monitor.clock import Clock
from monitor.config import Config
from monitor.config.sites import Site
from monitor.drill.drill import Drill
from monitor.drill.scenario import Scenario
from monitor.ingest.messages import CaughtUp, Command, Epicentres, Failure, Notice, Refused, Reloaded, Update
from monitor.ingest.process import IngestProcess
from monitor.language import _, translatable
from monitor.situation.assessor import Assessor
from monitor.situation.handover import desk_of
from monitor.situation.reloading import ReloadedSites, unpack_sites
from monitor.situation.snapshot import Situation
from monitor.situation.timeline import Timeline
from monitor.situation.traces import Recordings
from monitor.store.logbook import Signature
from monitor.ui.playback import LEAD_S, Playback
from monitor.ui.status import Mode, WatchStatus

_UPDATES_A_FRAME, _UPDATES_A_LOADING_FRAME = 200, 1000
_FREEZE_EVERY = 2000
"""This counts updates. Events hold no cycles, and a search for cycles among 100,000 would stop the screen for 0.3 s."""
_THAW_EVERY_S = 6 * 3600.0
"""Other things are frozen with the events, and their cycles are freed only by a search this often."""
_NOTICE_S = 8.0
_STALL_S, _STARTING_S = 5.0, 20.0
"""The ingest process may be silent for this long once it has sent something, and before that."""
_AFTERMATH_S = 60.0
"""A replay runs on for this long after its last report."""


@dataclass
class _Shared:
    """This is what all the consoles of one process have in common."""

    consoles: list["Console"] = field(default_factory=list)
    timeline: Timeline = field(default_factory=Timeline)
    drill: Drill | None = None
    drill_timeline: Timeline = field(default_factory=Timeline)
    drill_began: float = 0.0
    stall: Alarm | None = None
    has_answered: bool = False
    acknowledgements: int = 0


class Console:
    """With a clock the console keeps a live watch, and without one it replays the updates that it is given."""

    def __init__(
        self,
        config: Config,
        ingest: IngestProcess | None,
        clock: Clock | None,
        ticks: Callable[[], float],
        recordings: Recordings | None = None,
        shared: _Shared | None = None,
    ) -> None:
        self._shared = shared or _Shared()
        self.config, self.ticks = config, ticks
        self.operator = config.display.operator or getpass.getuser()
        """Whoever signs a handover at this desk takes the operator's place."""
        self.operator_since, self._desk = -math.inf, desk_of(config.store.path)
        """A signature from before this time changes nothing."""
        self._lent_sites: tuple[Site, ...] = ()
        self.sites = config.sites.read()
        """This becomes another tuple when the ingest process reloads them, or a drill lends its own."""
        self._reloader = ThreadPoolExecutor(1, "sites")
        self._reloaded: Future[ReloadedSites] | None = None
        self.playback: Playback | None = None
        self.loaded = False
        self.epicentres: list[tuple[float, float]] = []
        """While a replay loads, these say where its events will be."""
        self.ingest_failure = ""
        self.outputs: dict[str, str] = {}
        """This says what is wrong with each of the alarms' outputs, if anything."""
        self.sounded: Alarm | None = None
        """This is the last alarm that sounded, until the display has turned to it."""
        self.alarm_region = AlarmRegion()
        self._recordings = recordings
        self._ingest, self._clock = ingest, clock
        self._real = self._shared.timeline
        self._assessor = Assessor(config, self.sites, ticks=ticks)
        if clock:
            self._assessor.warm_up()
        self.files: object = None
        """The display changes this when the layer files or the height tiles change."""
        self._unfrozen = 0
        self._notice = "", -math.inf
        self._forgotten = self._thawed = self.real_now
        self.situation = self.advance(None)
        """This is what `advance` last returned, which is what the screen shows."""
        self._shared.consoles.append(self)

    def for_another_window(self) -> "Console":
        """Return a second console on the same watch or replay. Ask for it before the first `poll`."""
        return Console(self.config, self._ingest, self._clock, self.ticks, self._recordings, self._shared)

    @property
    def leads(self) -> bool:
        """Tell whether this is the first console that is still open, which decides when a drill is over."""
        return self._shared.consoles[:1] == [self]

    @property
    def drill(self) -> Drill | None:
        return self._shared.drill

    @property
    def stall(self) -> Alarm | None:
        """Give the alarm that the display raises while the ingest process hangs, when the feeds still look well."""
        return self._shared.stall

    @property
    def look(self) -> object:
        """Give a value that changes when the screen should, with time or by what was done at another window."""
        playing = self.playback and not self.drill
        now = self.playback.clock.now() if self.playback and playing else self.now
        paused = playing and self.playback and self.playback.clock.paused
        flashing = self.situation.unacknowledged and self.flash
        return (
            now if paused else math.floor(now),
            self.mode,
            flashing,
            self.notice,
            self.stall,
            self._shared.acknowledgements,
        )

    @property
    def watching(self) -> bool:
        return self._clock is not None

    @property
    def real_now(self) -> float:
        return self._clock.now() if self._clock else 0.0

    @property
    def mode(self) -> Mode:
        return "drill" if self.drill else "replay" if self.playback or not self.watching else "live"

    @property
    def timeline(self) -> Timeline:
        return self._shared.drill_timeline if self.drill else self._real

    @property
    def recordings(self) -> Recordings | None:
        """Give the waveforms behind the stations on the screen. A drill has none."""
        return None if self.drill else self._recordings

    @property
    def now(self) -> float:
        if self.drill:
            return self.drill.start + self.ticks() - self._shared.drill_began
        return self.playback.now if self.playback else self.real_now

    @property
    def oldest_s(self) -> float:
        return 3600 * self.config.display.history_hours if self.watching else math.inf

    @property
    def notice(self) -> str:
        return self._notice[0] if self.ticks() < self._notice[1] else ""

    @property
    def silent_s(self) -> float:
        """Return how long ago the ingest process last gave a sign of life."""
        return self._ingest.silent_s if self._ingest else 0.0

    @property
    def flash(self) -> bool:
        """Return whether unacknowledged alarms are lit. They blink once a second, except in a replay."""
        return self.mode == "replay" or self.ticks() % 1 < 0.5

    def _span(self) -> tuple[float, float]:
        """Return the first and the last time that the timeline panel covers."""
        if self.drill:
            return self.situation.now - 240, self.situation.now
        if self.watching:
            return self.real_now - self.oldest_s, self.real_now
        return (self.playback.start, self.playback.end) if self.playback else (0.0, 1.0)

    def status(self, display_failures: Iterable[str] = ()) -> WatchStatus:
        playback = self.playback
        underneath = self._real.alarms(math.inf) if self.watching and self.mode != "live" else ()
        return WatchStatus(
            mode=self.mode,
            watching=self.watching,
            loaded=self.loaded,
            reports=len(self.timeline.history),
            span=self._span(),
            speed=playback.clock.speed if playback else None,
            paused=bool(playback and playback.clock.paused),
            automatic=bool(playback and playback.automatic),
            looping=bool(playback and playback.looping),
            flash=self.flash,
            notice=self.notice,
            stall=self.stall,
            ingest_failure=self.ingest_failure,
            display_failures=tuple(display_failures),
            outputs=dict(self.outputs),
            alarm_region=self.alarm_region,
            real_alarms_waiting=sum(alarm.unacknowledged for alarm in underneath),
        )

    def say(self, words: str, for_s: float = _NOTICE_S) -> None:
        self._notice = words, self.ticks() + for_s

    def poll(self) -> bool:
        """Take in, for every console, what the ingest process and the drill have sent. Tell whether anything came."""
        most = _UPDATES_A_FRAME if self.loaded else _UPDATES_A_LOADING_FRAME
        updates = self._ingest.poll(most) if self._ingest else []
        self.add_updates(updates)
        self._shared.has_answered |= bool(updates)
        self._notice_stall()
        rehearsed = self.drill.poll(self.now) if self.drill else []
        self._shared.drill_timeline.absorb(rehearsed)
        self._pass_on(rehearsed, real=False)
        if self.watching and self.real_now - self._forgotten > self.oldest_s:
            self._forgotten = self.real_now
            self._real.forget(self.real_now - self.oldest_s)
        if not updates and self.real_now - self._thawed > _THAW_EVERY_S:
            self._thaw()
        reloaded = [console._follow_reload() for console in self._shared.consoles]
        return bool(updates or rehearsed) or any(reloaded)

    def _thaw(self) -> None:
        """Free the frozen cycles that are no longer in use, unless a countdown would stop for it."""
        if not any(card.incoming for card in self.situation.cards):
            self._thawed = self.real_now
            gc.unfreeze()
            gc.collect()
            gc.freeze()

    def _follow_reload(self) -> bool:
        """Go over to the sites and rules that the alarms now use, once they are ready. A drill keeps its own."""
        self._follow_drill()
        if self.drill or not (self._reloaded and self._reloaded.done()):
            return False
        (self.config, thresholds), self._reloaded = self._reloaded.result(), None
        if thresholds:
            self.sites = self.config.sites.places
            self._assessor.set_sites(self.config, thresholds)
            self.say(_("The sites and rules were reloaded. Sites: {:,}.").format(len(self.sites)))
        return bool(thresholds)

    def _follow_drill(self) -> None:
        """Use a scenario's sites for as long as its drill lasts, in a room that has none."""
        if (lent := self.drill.lent_sites if self.drill else ()) != self._lent_sites:
            self.sites = self._lent_sites = lent
            self._assessor.use_sites(lent)

    def _notice_stall(self) -> None:
        if self.silent_s <= (_STALL_S if self._shared.has_answered else _STARTING_S):
            self._shared.stall = None
        elif not self.stall:
            self._shared.stall = Alarm(
                id="fault:ingest",
                kind="fault",
                priority="critical",
                rule="ingest fault",
                text=translatable("BLIND: the ingest process does not answer. Restart Quakeshade."),
                raised=self.real_now,
                announced=self.real_now,
            )
            for console in self._shared.consoles:
                console.sounded = self.stall

    def add_updates(self, updates: Iterable[Update]) -> None:
        updates = list(updates)
        self._real.absorb(updates)
        self._unfrozen += len(updates)
        if self._unfrozen >= _FREEZE_EVERY:
            gc.freeze()
            self._unfrozen = 0
        self._pass_on(updates, real=True)

    def _pass_on(self, updates: Iterable[Update], real: bool) -> None:
        for update in updates:
            for console, mode in [(one, one.mode) for one in self._shared.consoles]:
                console._react_to(update, real, mode)

    def _react_to(self, update: Update, real: bool, mode: Mode) -> None:
        if isinstance(update, CaughtUp):
            self.loaded, self.epicentres = True, []
        elif isinstance(update, Epicentres):
            self.epicentres = update.places
        elif isinstance(update, Refused):
            self.say(update.text)
        elif isinstance(update, AlarmRegion):
            self.alarm_region = update
        elif isinstance(update, Reloaded):
            self._reloaded = self._reloader.submit(unpack_sites, self.config, self.sites, update)
        elif isinstance(update, Signature):
            if real and self.watching and update.desk == self._desk and update.time >= self.operator_since:
                self.operator, self.operator_since = update.who, update.time
        elif isinstance(update, Notice):
            self.outputs[update.subject] = update.text
        elif isinstance(update, Failure):
            if update.fatal:
                raise QuakeshadeError(update.text)
            self.ingest_failure = update.text
        elif isinstance(update, AlarmChange) and update.sounds and (self.watching or not real):
            if real and mode != "live":
                self.go_live()
                self.say(_("A real alarm has taken the screen back."))
            self.sounded = update.alarm

    def advance(self, selected_key: int | None, wait: bool = False) -> Situation:
        """Move the playback on, and work out the situation of this frame, with `wait` to its last detail."""
        self._follow_drill()
        if self.playback and not self.drill:
            if self.watching:
                self.playback.end = self.real_now
            self.playback.advance(self._real.history)
            if self.watching and self.playback.now >= self.playback.end:
                self.go_live()
        if self.watching or self.playback:
            live, assess = self.mode != "replay", self._assessor.assess
            self.situation = assess(self.timeline, self.now, selected_key, self.oldest_s, live, wait, self.files)
        else:
            self.situation = self._assessor.assess(Timeline(), 0)
        return self.situation

    def close(self) -> None:
        self._shared.consoles = [one for one in self._shared.consoles if one is not self]
        self._assessor.close()
        self._reloader.shutdown(wait=False)

    def main_key(self, since: float = -math.inf) -> int | None:
        """Return the key of the earthquake that a report on the time since then is about."""
        return self._assessor.main_key(self.timeline, self.situation, since)

    def begin_replay(
        self, speed: float | None = None, start: float | None = None, end: float | None = None
    ) -> Playback:
        times, recorded = self._real.history["time"], self._real.stations.span
        times = np.sort([*self._real.tsunamis.times, *times]) if self._real.tsunamis.times else times
        if not (len(times) or recorded):
            raise QuakeshadeError("there are no events to replay; give a catalogue, or import one into the store")
        if recorded and not (times < recorded[0] - _AFTERMATH_S).any():
            speed = speed or 1  # Automatic pace would rush past the waves.
        start = min([*times[:1] - LEAD_S, *recorded]) if start is None else start
        end = max([*times[-1:], *recorded, start]) + _AFTERMATH_S * bool(len(times)) if end is None else end
        playback = Playback(float(start), float(end), speed, self.ticks)
        for console in (self, *self._shared.consoles):
            console.playback = playback
        return playback

    def rewind(self) -> Playback:
        """Return the playback, which in a live watch starts now if there is none."""
        if self.playback is None:
            self.playback = Playback(self.real_now - self.oldest_s, self.real_now, 1.0, self.ticks)
            self.playback.seek(self.real_now - 1)
        return self.playback

    def go_live(self) -> None:
        self._shared.drill = None
        if self.watching:
            self.playback = None

    def begin_drill(self, scenario: Scenario) -> None:
        if self.playback:
            self.playback.clock.paused = True
        self._shared.drill = drill = Drill(scenario, self.config, self.real_now if self.watching else self.now)
        self._shared.drill_timeline, self._shared.drill_began = Timeline(), self.ticks()
        self._shared.drill_timeline.simulated = {one.event_id: one for one in drill.real}

    def acknowledge(self, alarm: Alarm) -> None:
        self._shared.acknowledgements += 1
        if alarm is self.stall:
            self._shared.stall = replace(alarm, acknowledged_by=self.operator, acknowledged_time=self.real_now)
        elif self.mode == "replay" and not self.watching:
            self._real.rehearse_acknowledgement(alarm, self.operator, self.now)
        elif self.stall and not self.drill:
            # It would be carried out later, on an alarm that may have grown worse by then.
            self.say(_("Nothing can be acknowledged until the ingest process answers."))
        else:
            self.send(Acknowledge(alarm.id, self.operator))

    def send_to(self, drill: Drill | None, command: Command) -> None:
        """Send a command that was begun in this drill, or else in the live watch, whatever is on the screen by now."""
        if drill is None and self._ingest:
            self._ingest.send(command)
        elif drill and drill is self.drill:
            drill.send(command, self.now)
        else:
            self.say(_("The drill has ended, so nothing was changed."))

    def send(self, command: Command) -> None:
        if self.drill and not isinstance(command, AlarmRegion):
            self.drill.send(command, self.now)
        elif self.mode == "live" and self._ingest:
            self._ingest.send(command)
        else:
            self.say(_("The past cannot be changed. Do this in a live watch or a drill."))
