"""Belts on the map: what a new event rebuilds, going back in time, and that no frame waits for them."""

import contextlib
import threading
from dataclasses import replace

import numpy as np
import pytest

from monitor.belts.tracker import Tracker
from monitor.config import Config
from monitor.scene import belts as belts_module
from monitor.scene.belts import Belts
from monitor.scene.overlay import Switch
from monitor.seismology.catalog import DAY_S
from monitor.seismology.geodesy import heading
from monitor.shaking.strikes import AftershockStrikes
from monitor.situation.assessor import Assessor
from monitor.situation.timeline import Timeline
from monitor.store.event import Change
from monitor.terrain.relief import Relief
from tests.support.catalogs import START, changes_of, fault, placed, together
from tests.support.command import wait_until


class Watch:
    def __init__(self, events):
        self.timeline, self.ticks, self._assessor = Timeline(), 0, Assessor(Config(), ())
        self.belts = Belts(Config().belts, Relief(), lambda: self.ticks)
        self.timeline.absorb(changes_of(events))

    def show(self, days, wait=True, hidden=()):
        self.belts.update(self._assessor.assess(self.timeline, START + days * DAY_S), frozenset(hidden), wait)
        return self.belts.survey


@pytest.fixture
def watch_of():
    with contextlib.ExitStack() as stack:
        yield lambda events: stack.callback((watch := Watch(events)).belts.close) and watch


def test_a_new_event_rebuilds_its_own_sequence_and_leaves_the_other_alone(watch_of):
    watch = watch_of(together(fault(), fault(centre=(37, 37), first_key=1000)))
    before, cache = watch.show(10.1), watch.belts.cache
    edition, built = cache.edition, cache.counters.built
    watch.timeline.absorb(changes_of(placed((1, 1), 10.1, 3, (37, 37), first_key=5000)))
    watch.timeline.absorb(changes_of(placed((1, 1), 10.1, 3, first_key=5001), event_type="quarry blast"))
    after = watch.show(10.1)
    assert after.sequences[0] is before.sequences[0]
    assert after.sequences[1000].aftershocks == 401
    renewed = [tile for tile, bands in after.activity.items() if bands is not before.activity.get(tile)]
    assert all(abs(after.activity[tile][0].area.centroid.x - 37) < 2 for tile in renewed)
    assert 0 < cache.counters.built - built <= 1 + sum(len(after.activity[tile]) for tile in renewed)
    assert (cache.edition, watch.belts.counters.seeks) == (edition + 1, 1)


def test_playing_rewinding_and_cancelling_give_the_belts_of_a_fresh_start(watch_of):
    events = fault(200)
    watch = watch_of(events)
    main = watch.timeline.history.changes[0]
    withdrawn = replace(main.event, preferred=replace(main.event.preferred, cancelled=True))
    watch.timeline.absorb([Change(START + 11 * DAY_S, 0, withdrawn)])
    for days in (1, 3, 2.5, 12, 10.5, 0.1, -1):
        survey, fresh = watch.show(days), Tracker(Config().belts)
        known = events[(events.time <= START + days * DAY_S) & ((events.key != 0) | (days < 11))]
        fresh.seek(np.ceil((START + days * DAY_S) / 60) * 60, known)
        assert (survey.sequences, survey.activity) == (fresh.sequences, fresh.activity)
    assert len(watch.belts.cache) == 0


def test_no_frame_waits_for_a_survey_or_a_scan(watch_of, monkeypatch):
    gates = {"seek": threading.Event(), "find_strips": threading.Event()}
    for owner, name in ((Tracker, "seek"), (belts_module, "find_strips")):

        def held(*arguments, real=getattr(owner, name), gate=gates[name]):  # noqa: B008
            assert threading.current_thread() is not threading.main_thread()
            gate.wait()
            return real(*arguments)

        monkeypatch.setattr(owner, name, held)
    line = np.outer(np.linspace(-200, 200, 14), heading(60))
    random = np.random.default_rng(1)
    around = placed(random.uniform(-400, 400, (40, 2)), random.uniform(-350, 0, 40), 3.5, first_key=2000)
    strip = placed(line, random.permutation(np.linspace(-350, 0, 14)), 3.5, first_key=1000)
    watch = watch_of(together(fault(30, centre=(107, 28), mainshock=5.5, length_km=20), strip, around))
    try:
        assert not watch.show(11, wait=False).sequences
        gates["seek"].set()
        wait_until(lambda: watch.show(11, wait=False).sequences, "the survey")
        assert not watch.belts.strips
    finally:
        for gate in gates.values():
            gate.set()
    wait_until(lambda: watch.show(11, wait=False) and watch.belts.strips, "the scan")
    assert Switch.STRIPS in {style.order[0] for style in watch.belts.cache.styles.values()}
    watch.show(11, hidden=[Switch.STRIPS])
    assert not watch.belts.strips


def test_a_minute_without_news_does_not_leave_the_belts_stale_for_a_scans_rest(watch_of):
    watch = watch_of(fault(30, centre=(107, 28), mainshock=5.5, length_km=20))
    watch.show(11)
    watch.ticks += 1
    wait_until(lambda: watch.show(11 + 60 / DAY_S, wait=False) and not watch.belts.stale, "the belts")
    assert watch.ticks < Config().belts.strips.rescan_s


def test_the_outline_has_a_switch_and_its_strike_turns_the_mainshocks_shaking(new_room):
    room = new_room((800, 480), shaking={"model": "china-tibet"}, map={"built_in": ()})
    room.watchman.seconds = START + 0.5 * DAY_S - room.watchman.now()
    early = fault(centre=(100, 30), strike_deg=120)
    room.console.add_updates(AftershockStrikes().apply(changes_of(early[early.time <= room.watchman.now()])))
    room.frame()
    room.state.select(0)
    room.show_only("sequences")
    picture, bare = room.map_picture()
    assert (np.abs(picture - (204, 184, 255)).max(axis=-1) < 25).sum() > 100
    room.show_only()
    picture, bare = room.map_picture()
    assert (picture == bare).all()

    expected = room.situation.selected.impact.forecast
    assert expected.rupture.strike_deg % 180 == pytest.approx(120, abs=3)
    assert expected.zones()[-1].footprint.azimuth_deg == pytest.approx(120, abs=3)
    room.show_only("ruptures")
    picture, bare = room.map_picture()
    down, right = np.nonzero((picture != bare).any(axis=-1))
    assert np.degrees(np.arctan(np.polyfit(right, down, 1)[0])) == pytest.approx(30, abs=4)
