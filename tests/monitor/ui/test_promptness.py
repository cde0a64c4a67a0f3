"""What keeps a warning prompt on the screen: the warm-up, one frame for card and zones, and work that waits."""

import logging
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from monitor.scene import scene
from monitor.scene.belts import Survey
from monitor.shaking.lifetime import BRIEF, TRAVEL_S, lifetime_s
from monitor.situation.history import History
from monitor.store.event import Change, Event
from monitor.ui import window as window_module
from monitor.ui.listing import SORT_COLUMNS, Listing
from monitor.ui.window import Window
from tests.monitor.ui.test_two_displays import Pane
from tests.support.command import wait_until
from tests.support.stores import quake

WARNING = quake("eew:a", magnitude=7.0, warning=True, serial=1)


def test_an_idle_window_compiles_what_a_warning_needs_and_leaves_no_trace_of_it(new_room, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "monitor.ui.warm_up")
    room = new_room((640, 360), map={"built_in": ()})
    before, window = room.frame(), Window(Pane(room.size), room.display, None)
    map_before = room.map.renderer.canvas.frame.whole.read_colour()

    def is_warm():
        window.tick()
        assert (room.map.renderer.canvas.frame.whole.read_colour() == map_before).all()
        return not window._is_cold

    wait_until(is_warm, "the warm-up")
    assert not caplog.records and len(room.map.scene.zones) == 0
    assert (room.frame() == before).all()
    compiled = set(room.map.renderer.programs._programs)
    assert ("observation", "observation", None) in compiled
    room.add_report(WARNING, 5)
    room.frame()
    assert room.map.scene.has_fronts and room.map.scene.surface.classes
    assert set(room.map.renderer.programs._programs) == compiled


def test_countdowns_that_never_end_put_off_giving_memory_back_for_two_minutes_only(room, monkeypatch):
    trimmed = []
    monkeypatch.setattr(window_module, "trim_heap", lambda: trimmed.append(second))
    window = Window(Pane(room.size), room.display, None)
    for second in range(50, 300, 50):
        room.add_report(
            replace(WARNING, event_id=f"eew:{second}", origin_time=WARNING.origin_time + second), second + 1
        )
        room.frame()
        window.tick()
        assert any(card.incoming for card in room.console.situation.cards)
    assert trimmed == [150]


def test_a_revision_has_its_zones_in_the_frame_of_its_card_and_the_flight_begins_after_it(room, monkeypatch):
    monkeypatch.setattr(scene, "_ZONES_PATIENCE_S", 60)
    room.frame()
    for serial in 1, 2:
        view = room.map.view
        room.add_report(replace(WARNING, serial=serial, magnitude=6 + serial), 4 + serial)
        room.step()
        assert room.situation.focus.report.serial == serial and not room.map.scene.zones_trail
        assert room.map.scene.bases[0].name.endswith(f"M{6 + serial}.0")
        assert serial > 1 or (room.map.view == view and room.map.navigation.flying)


@pytest.mark.parametrize("rush", ["revisions", "swarm"])
def test_belts_wait_for_a_rush_to_end_but_not_for_ever(new_room, rush):
    room = new_room((640, 360), map={"built_in": ()})
    room.frame()
    belts, begun = room.map.scene.belts, []
    for number in range(45):
        if rush == "revisions":
            room.add_report(replace(WARNING, serial=number + 1, magnitude=6 + number / 100), 5 + number / 2)
        else:
            room.watchman.seconds = 5 + number / 2
            small = (quake(f"net:{number}-{one}", -1e4, magnitude=1) for one in range(100))
            keys = enumerate(small, 100 * number)
            room.console.add_updates(
                Change(room.watchman.now(), key, Event(key, one, "", (one,), 0)) for key, one in keys
            )
        room.console.poll()
        room.map.scene.update(room.console.advance(None), room.map.palette, frozenset(), room.map.view, 1, False)
        begun.append(bool(belts._surveys._future or belts.surveyed))
    assert begun.index(True) == 40


def test_no_earthquake_that_is_passed_over_as_brief_lasts_longer():
    assert lifetime_s(BRIEF) == lifetime_s(np.nan) == TRAVEL_S


def test_a_list_that_is_kept_up_is_in_the_order_of_a_fresh_one():
    chance, history, listing = np.random.default_rng(5), History(), Listing()
    for key in chance.integers(0, 200, 400).tolist():
        size = [None, 1.0, 2.0, 3.0][chance.integers(4)]
        one = replace(quake(f"net:{key}", int(chance.integers(9))), magnitude=size, depth_km=float(chance.integers(3)))
        history.extend([Change(0, key, Event(key, one, "", (one,), 0))])
    known = 0
    for _ in range(300):
        known = int(np.clip(known + chance.integers(-6, 10), 0, len(history)))
        if chance.random() < 0.1:
            listing.sort_by(chance.choice(SORT_COLUMNS))
        if chance.random() < 0.1:
            listing.least_magnitude = chance.choice(["", "2"])
        listing.refresh(SimpleNamespace(history=history, rows=history.current(known), known=known), Survey())
        rows = [row for row in history.current(known) if not listing.least_magnitude or history["magnitude"][row] >= 2]
        values = np.nan_to_num(history[listing.column] * (-1 if listing.descending else 1), nan=np.inf)
        assert listing.rows.tolist() == sorted(rows, key=lambda row: (values[row], row))
