"""The camera that follows the warnings."""

from dataclasses import replace

import numpy as np
import pytest

from monitor.cli.screens import aim
from monitor.cli.view_options import Viewing
from monitor.seismology.geodesy import Plane
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import to_ecef
from monitor.ui.framing import FreePart, fitted_camera
from tests.support.stores import quake

WARNING = quake("eew:a", magnitude=6.0, warning=True, serial=1)
NEAR, FAR = (100.2, 30.1), (100.0, 28.4)


@pytest.fixture
def new_watch(new_room):
    def make(wall, **far):
        places = [{"name": str(place), "longitude": place[0], "latitude": place[1]} for place in (NEAR, FAR)]
        places[1] |= far
        room = new_room((640, 360), sites={"places": places}, display={"wall": wall}, map={"built_in": []})
        room.look(90, 10, 900e3)
        room.step()
        return room

    return make


def settled(room, at):
    """The camera once any flight that begins at this time has ended."""
    for room.watchman.seconds in (at, at + 2):
        room.step()
    return room.map.navigation.camera


def in_the_clear(room, *places):
    points, seen = room.map.on_screen(places)
    left, top, _bottom = room.map.covered
    box = room.map.open_box
    return bool(seen.all() and (points > (box.x + left, box.y + top)).all() and (points[:, 0] < box.right).all())


def test_a_fitted_view_holds_its_points_in_the_free_part_and_is_no_wider_than_it_need_be():
    chance = np.random.default_rng(5)
    for centre in ((103, 31), (179.9, -17), (-150, 64), (20, 78)):
        for spread_km, size in ((30, (1280, 720)), (300, (1024, 768)), (900, (2560, 1080))):
            points = Plane(*centre).unproject(chance.uniform(-spread_km, spread_km, (9, 2)))
            free = FreePart(size, 300, 220, size[0], size[1] - 36)
            pixels, _ = Viewport(fitted_camera(points, free), size).project(to_ecef(*points.T))
            assert ((pixels > (300, 220)) & (pixels < (size[0], size[1] - 36))).all(), (centre, spread_km)
            assert (np.ptp(pixels, axis=0) / free.extent).max() > 0.8


@pytest.mark.parametrize("wall", [False, True])
def test_it_frames_what_is_threatened_and_moves_again_only_for_more(new_watch, wall):
    room = new_watch(wall)
    room.add_report(replace(WARNING, magnitude=6.4), 3)
    first = settled(room, 3)
    assert in_the_clear(room, (100, 30), NEAR) and not in_the_clear(room, FAR) and first.pitch_deg > -55
    for serial, (north, magnitude) in enumerate(((0.02, 6.5), (-0.03, 6.3), (0.01, 6.4)), 2):
        room.add_report(replace(WARNING, serial=serial, latitude=30 + north, magnitude=magnitude))
        room.step()
        assert room.map.navigation.destination.range_m == first.range_m and room.map.navigation.camera == first
    room.add_report(replace(WARNING, serial=5, magnitude=8.0), 16)
    settled(room, 16)
    assert in_the_clear(room, (100, 30), NEAR, FAR)


def test_a_site_that_passes_its_own_threshold_is_framed_though_it_is_not_damaged(new_watch):
    room = new_watch(wall=True, alarm_at="III")
    room.add_report(replace(WARNING, magnitude=6.6), 3)
    settled(room, 3)
    assert in_the_clear(room, (100, 30), NEAR, FAR) and room.situation.sites[1].incoming.shaking.severity < 1


@pytest.mark.parametrize("wall", [False, True])
def test_it_leaves_a_cancelled_event_for_the_next_and_then_goes_home(new_watch, wall):
    room, other = new_watch(wall), quake("eew:b", 2, -200, magnitude=5.4, warning=True, serial=1)
    room.add_report(WARNING, 3)
    room.add_report(other, 5)
    room.add_report(quake("eew:far", 1, longitude=140, magnitude=7.5, warning=True, serial=1), 5)
    both = settled(room, 5)
    assert in_the_clear(room, (100, 30), (100, other.latitude)) and both.range_m < 2000e3
    room.add_report(replace(WARNING, serial=2, cancelled=True), 8)
    assert settled(room, 8).range_m < 0.7 * both.range_m and in_the_clear(room, (100, other.latitude))
    room.add_report(replace(other, serial=2, cancelled=True), 11)
    room.add_report(quake("eew:far", 1, longitude=140, magnitude=7.5, warning=True, serial=2, cancelled=True))
    camera = settled(room, 11)
    assert in_the_clear(room, NEAR, FAR) if wall else (camera.longitude, camera.latitude) == (90, 10)


@pytest.mark.parametrize("wall", [False, True])
def test_only_a_wall_goes_home_when_all_is_quiet(new_watch, wall):
    room = new_watch(wall)
    room.press("Shift+F1")
    room.add_report(WARNING, 3)
    there = settled(room, 3)
    room.press("a")
    assert settled(room, 900) == there
    assert (settled(room, 30_000).longitude == 90) == wall


def test_the_operators_hand_wins_until_a_wall_has_long_been_left_alone(new_watch):
    room = new_watch(wall=True)
    room.add_report(WARNING, 3)
    settled(room, 3)
    room.press(*["Up"] * 20)
    chosen = settled(room, 6)
    room.add_report(replace(WARNING, serial=2, magnitude=8.0), 30)
    assert settled(room, 30) == settled(room, 500) == chosen and not in_the_clear(room, FAR)
    settled(room, 700)
    assert in_the_clear(room, (100, 30), NEAR, FAR)


def test_it_returns_to_a_cancelled_event_that_stands_again(new_watch):
    room = new_watch(False)
    room.add_report(WARNING, 3)
    settled(room, 3)
    room.add_report(replace(WARNING, serial=2, cancelled=True), 6)
    assert settled(room, 6).longitude == 90
    room.add_report(replace(WARNING, catalog="other", event_id="z"), 9)
    settled(room, 9)
    assert in_the_clear(room, (100, 30))


def test_the_site_that_is_counted_down_to_is_brought_into_view(new_watch):
    room = new_watch(True)
    room.add_report(replace(WARNING, magnitude=6.4), 3)
    settled(room, 3)
    assert not in_the_clear(room, FAR)
    settled(room, 15)
    site = room.situation.focus.incoming.site
    assert (site.longitude, site.latitude) == FAR and in_the_clear(room, NEAR, FAR)


@pytest.mark.parametrize("home", [(119.5, 21.5, 122.5, 25.5), (165, -48, -175, -33), (-76, -56, -66, -17)])
@pytest.mark.parametrize("wall", [False, True])
def test_a_watch_opens_on_its_home_unless_a_desk_was_left_inside_it(new_room, home, wall):
    room = new_room((640, 360), display={"wall": wall, "home": home}, map={"built_in": []})
    west, south, east, north = home
    room.preferences.view = (10, 10, 50e3, 0, -90)
    aim(room.display, Viewing(None, None, False), room.size)
    room.step()
    assert in_the_clear(room, (west, south), (west, north), (east, south), (east, north))
    assert room.map.navigation.camera.range_m < 4 * 111e3 * (north - south)
    room.preferences.view = (east - 1, south + 1, 50e3, 0, -90)
    aim(room.display, Viewing(None, None, False), room.size)
    assert (room.map.navigation.camera.range_m == 50e3) != wall
