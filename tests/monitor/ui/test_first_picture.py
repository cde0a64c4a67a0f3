"""The start of a window: its picture is called complete only when it is, and few frames are spent on the way."""

import logging

from monitor.ingest.messages import Epicentres
from monitor.ui.window import Window
from tests.monitor.ui.test_two_displays import Pane
from tests.support.command import wait_until
from tests.support.stores import quake


def test_the_first_complete_frame_is_the_picture_that_waiting_for_everything_gives(new_room, caplog):
    caplog.set_level(logging.DEBUG, "monitor.ui.window")
    room = new_room((640, 360))
    room.console.poll()
    room.look(100, 30, 400e3)
    window = Window(Pane(room.size), room.display, None)

    def is_complete():
        room.watchman.seconds += 0.05
        window.tick()
        return "the picture is complete" in caplog.messages

    wait_until(is_complete, "the complete picture")
    shown, captions = room.map.renderer.canvas.frame.whole.read_colour(), room.map.scene.captions
    assert captions and room.map.terrain.built > 50
    room.frame()
    assert (shown == room.map.renderer.canvas.frame.whole.read_colour()).all()
    assert [one.text for one in captions] == [one.text for one in room.map.scene.captions]


def test_tiles_alone_draw_no_frames_at_the_start_but_a_warning_does(new_room, monkeypatch):
    room = new_room((640, 360), map={"built_in": ()})
    monkeypatch.setattr(type(room.map.terrain), "refining", True)
    window = Window(Pane(room.size), room.display, None)
    wait_until(lambda: not window.tick(), "the first frames")
    room.watchman.seconds += 0.5
    assert not window.tick()
    room.add_report(quake("eew:a", magnitude=7.0, warning=True, serial=1), room.watchman.seconds)
    window.owe_frames(2 * room.console.poll())
    for _ in range(5):
        room.watchman.seconds += 0.05
        assert window.tick()


def test_a_replay_that_is_still_loading_frames_its_epicentres(room):
    room.console._clock, room.console.loaded = None, False
    room.console.add_updates([Epicentres([(36.5, 37), (38, 38.2)])])
    camera = room.display.actions.camera.overview()
    assert 36.5 < camera.longitude < 38.5 and 36.5 < camera.latitude < 38.2 and camera.range_m < 1e6
    assert not room.display.complete
