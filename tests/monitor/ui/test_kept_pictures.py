"""What the window keeps or blurs to save time must never stay on the screen in place of the truth."""

from dataclasses import replace

import numpy as np
import pytest
from imgui_bundle import imgui

from tests.support.stores import quake

WARNING = quake("eew:a", magnitude=7, warning=True, serial=1)


@pytest.mark.parametrize("wall", [False, True])
def test_panels_painted_where_they_changed_equal_panels_painted_afresh(new_room, monkeypatch, wall):
    room = new_room((800, 450), display={"wall": wall})
    room.add_report(WARNING, 6)
    room.frame()
    painter, screen, compared = room.display._painter, room.display.screen, []
    place, paint = screen.place, painter.paint

    def place_and_note(*arguments):
        compared.append(arguments)
        place(*arguments)

    def paint_both_ways(*arguments):
        clips = [[tuple(one.clip_rect) for one in each.cmd_buffer] for each in imgui.get_draw_data().cmd_lists]
        paint(*arguments)
        mended = screen.read()
        for drawing, whole in zip(imgui.get_draw_data().cmd_lists, clips, strict=True):
            for index, clip in enumerate(whole):
                drawing.cmd_buffer[index].clip_rect = imgui.ImVec4(*clip)
        screen._frame.clear((1, 0, 1))
        place(*compared[-1])
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        assert np.array_equal(mended, screen.read())

    monkeypatch.setattr(screen, "place", place_and_note)
    monkeypatch.setattr(painter, "paint", paint_both_ways)
    chance = np.random.default_rng(1)
    for key in "?", "Esc", "S", "Esc", "Down", "A", "Tab", "Tab":
        room.watchman.seconds += chance.uniform(0, 0.8)
        imgui.get_io().add_mouse_pos_event(*chance.uniform((0, 0), (200, 450)).tolist())
        room.press(key, frames=2)
    assert len(compared) >= 16


@pytest.mark.parametrize("in_software", [True, False])
def test_a_moving_map_is_blurred_only_in_software_and_is_sharp_in_the_first_still_frame(new_room, in_software):
    room = new_room((640, 360), map={"built_in": []})
    room.add_report(WARNING, 6)
    room.frame()
    room.map.in_software = in_software
    room.look(100.1, 30.3, 500e3)
    sharp = room.map_picture()[0]
    middle = tuple(np.array(room.map.view.size) / 2)
    ground = room.map.position_at(middle)
    for longitude in 100.2, 100.1:
        room.look(longitude, 30.3, 500e3)
        room.step()
        assert (room.map.renderer.canvas.size != room.map.view.size) == in_software
    assert room.map.moving or not in_software
    np.testing.assert_allclose(room.map.position_at(middle)[:2], ground[:2], atol=0.05)
    room.step()
    assert np.array_equal(room.map.renderer.canvas.frame.whole.read_colour(), sharp)


def test_a_revision_that_was_hurried_asks_for_one_more_frame_which_is_exact(new_room):
    room = new_room((640, 360))
    room.add_report(WARNING, 6)
    room.frame()
    room.look(100, 30.3, 500e3)
    room.frame()
    room.map.in_software = True
    room.add_report(replace(WARNING, serial=2, magnitude=7.4), 7)
    room.step()
    while room.map.scene.zones_trail:
        room.step()
    assert room.map.renderer.unfinished
    assert room.map.moving
    assert not room.display.complete
    room.map.draw_again(hurried=True)
    mended = room.map.renderer.canvas.frame.whole.read_colour()
    room.map.renderer.forget()
    room.map.draw_again()
    assert np.array_equal(mended, room.map.renderer.canvas.frame.whole.read_colour())
