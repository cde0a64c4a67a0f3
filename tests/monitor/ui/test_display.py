import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from imgui_bundle import imgui

from feeds.delivery import Health
from monitor.scene.overlay import Switch
from monitor.store.curation import Merge, Pin, Split, Undo
from monitor.ui import dialogs, keys, layout
from monitor.ui.widgets import fitted
from tests.support.stores import T0, quake

WARNING = quake("eew:a", magnitude=7.0, warning=True, serial=1, place="Litang")


def test_acknowledging_one_of_two_leaves_the_other_alone(room):
    room.add_report(WARNING, 6)
    room.add_report(quake("eew:b", 3, 260, magnitude=6.6, warning=True, serial=1), 9)
    room.frame()
    room.press("a")
    situation = room.situation
    assert [(card.tag, card.alarm.acknowledged_by) for card in situation.cards] == [("A", "night"), ("B", None)]
    assert {status.site.name for status in situation.sites if status.incoming} == {"Plant", "Dam"}


def test_pin_split_merge_and_undo_name_the_marked_records(room):
    room.add_report(quake("one:a", magnitude=6.5), 60)
    room.add_report(quake("two:b", 1, magnitude=6.6))
    room.add_report(quake("two:c", 30, -100, magnitude=3))
    room.frame()
    room.look(100, 29.6, 400e3)
    room.frame()
    room.press("p", "w", "x", "m")
    room.click(100, 30 - 100 / 111.19)
    room.press()
    room.press("m", "z")
    one, two, other = ("one", "a", False), ("two", "b", False), ("two", "c", False)
    expected = Pin(one, "night"), Split((two,), "night"), Merge((two, other), "night"), Undo("night")
    assert tuple(room.watchman.commands) == expected


def test_a_click_on_a_zone_gives_its_intensity_and_cause(room):
    room.add_report(WARNING, 6)
    room.frame()
    room.frame(10)
    room.click(100.6, 29.7)
    title, facts = room.state.inspected.title, room.state.inspected.facts
    assert title.startswith(("29.70", "29.69"))
    assert (facts["MMI"].split()[0], facts["Model"], facts["Caused by"]) == ("VI", "the global model", "M 7.0, Litang")


def test_the_list_sorts_and_filters(room):
    for number, (magnitude, place) in enumerate(((3.0, "Alpha"), (4.4, "Beta"), (None, "alphabet"), (2.1, "Gamma"))):
        room.add_report(quake(f"net:{number}", number, 2000 + 500 * number, magnitude=magnitude, place=place), 60)

    def places(*typed):
        room.press(*typed)
        return [room.situation.history.event(row).preferred.place for row in room.listing.rows]

    assert places() == ["Gamma", "alphabet", "Beta", "Alpha"]
    assert places("e", "e") == ["Beta", "Alpha", "Gamma", "alphabet"]
    assert places("Ctrl+F", *"ALPHA") == ["Alpha", "alphabet"]


def test_a_failing_panel_is_shown_and_logged_once_and_the_rest_goes_on(room, monkeypatch, caplog):
    def broken(_layout, _status):
        imgui.begin_child("left open")
        raise ZeroDivisionError("no sites")

    room.add_report(WARNING, 6)
    sound = room.frame()
    with monkeypatch.context() as patch:
        patch.setitem(layout.TABS, "Sites", broken)
        for _ in range(3):
            room.display.draw(room.size, keep=True)
    assert np.array_equal(room.display.screen.read()[:, :330], sound[:, :330])
    assert "no sites" in room.display.failures["right panel"]
    assert caplog.text.count("no sites") == 1
    assert np.array_equal(room.frame(), sound)


def test_every_key_works_in_every_mode_on_awkward_reports(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bound = [key for group in keys.GROUPS.values() for binding in group for key in binding.actions]
    assert len(bound) == len(set(bound))
    room.size = 640, 360
    room.watchman.tell(Health(feed="usgs", state="down", since=T0 - 60, fault="100%s ##gone"))
    room.add_report(replace(WARNING, place="%n%s ##x\0\n" + "长" * 900, depth_km=None), 6)
    room.add_report(quake("net:b", 2, 40, magnitude=None, event_type="quarry blast"))
    room.frame()
    for mode, way_in in {"live": [], "replay": ["r"], "drill": ["l", "d", "Enter", "Enter"]}.items():
        for key in bound:
            if room.console.mode != mode:
                room.press(*way_in or ["l"])
            assert room.console.mode == mode
            if key not in "ld" and not key.startswith(("Alt", "Shift+F", "Ctrl")):
                room.press(key, frames=1)
                room.state.dialog = room.state.tool = None


def test_an_alarm_frees_the_keyboard_from_whatever_was_being_typed(room):
    for number, way_in in enumerate(("Ctrl+F", "/")):
        room.press(way_in, "x")
        room.add_report(replace(WARNING, event_id=str(number), magnitude=6.5 + number, latitude=30 + 2 * number), 6)
        room.press()
        assert room.situation.unacknowledged
        room.press("a")
        assert not room.situation.unacknowledged


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_list_of_keys_is_whole_on_the_smallest_screen(new_room, monkeypatch, language):
    room, cut = new_room(display={"language": language}), []
    room.press("?")
    monkeypatch.setattr(dialogs, "fitted", lambda words, *room: cut.append(fitted(words, *room) != words) or words)
    room.press()
    assert len(cut) > 40 and not any(cut)
    assert room.state.dialog.box.height < room.map.box.height - 12


def test_a_switch_hides_the_belts_at_once_while_a_bulk_of_events_holds_their_work_up(room):
    room.frame()
    for number in range(150):
        room.add_report(quake(f"net:{number}", 100 * number, magnitude=2), 2e4)
    room.press()
    room.preferences.hidden = {"sequences"}
    room.press()
    assert room.map.scene.delay_s > 1 and room.map.scene.belts.surveyed == 0
    assert room.map.scene.belts.cache.hidden_layers & set(Switch) == {Switch.SEQUENCES}


def test_a_cycle_that_was_frozen_with_the_events_is_freed_within_a_day(room):
    def cycle():
        pass

    cycle.itself, watched = cycle, weakref.ref(cycle)
    gc.freeze()
    del cycle
    gc.collect()
    assert watched()
    room.frame(86400)
    assert not watched()
