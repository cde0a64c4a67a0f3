import contextlib
import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
from imgui_bundle import imgui

from feeds.report import Intensity
from monitor.seismology.towns import towns
from monitor.ui import theme
from monitor.ui.commands import OpenSite
from monitor.ui.labels.sprites import BadgePair
from monitor.ui.panels.overlays import site
from scripts.screenshots import night, open_room
from tests.monitor.ui.test_stations import tell
from tests.support.stores import quake

WARNING = quake("eew:a", magnitude=7.0, warning=True, serial=1, place="Litang")
DAM = {
    **{
        "name": "Dam",
        "longitude": 100.0,
        "latitude": 30.9,
        "type": "dam",
        "alarm_at": "IV",
        "action": "Close the gates",
    },
    **{"contact": "Duty engineer", "phone": "555 0100", "facts": {"Height": "156 m"}},
}


def shown(room, *kinds):
    return [one for one in room.display.layout.over_map.labels.shown if one.kind in kinds]


def badges(room):
    return {room.situation.sites[one.subject].site.name: one.sprite for one in shown(room, "badge")}


def watch_taken(room):
    """Return a list that holds what lay over the map in the last frame."""
    labels, taken = room.display.layout.over_map.labels, []
    draw = labels.draw

    def noting(*arguments):
        taken[:] = arguments[-1]
        draw(*arguments)

    labels.draw = noting
    return taken


def assert_clear(room, taken):
    """Stars stay on their epicentres whatever is there, and marks lie under everything."""
    labels = room.display.layout.over_map.labels
    movable = [one.box for one in labels.shown if one.kind not in ("star", "mark", "arrow")]
    movable += [arrow.box for arrow in labels.arrows]
    assert all(room.map.box.holds(box[:2]) and room.map.box.holds((box.right, box.bottom)) for box in movable)
    assert not [pair for pair in itertools.combinations(movable, 2) if pair[0].meets(pair[1])]
    fixed = taken + [one.box for one in shown(room, "star")]
    assert not [pair for pair in itertools.product(movable, fixed) if pair[0].meets(pair[1])]


def assert_leaders_are_named(room):
    statuses, names = room.situation.sites, {one.sprite.text for one in shown(room, "site")}
    figures = [figure.shaking for status in statuses for figure in (status.worst, status.incoming) if figure]
    leaders = [max(figures, key=lambda one: one.severity), room.situation.focus.incoming]
    assert {one.site.name for one in leaders if one} <= names


@pytest.mark.parametrize(
    ("size", "layout", "language", "colours"),
    [((1280, 720), "wall", "en", "dark"), ((1024, 768), "desk", "zh", "light")],
)
def test_through_a_night_no_label_covers_anything_and_the_leading_sites_keep_their_names(
    gl, new_room, size, layout, language, colours
):
    room = open_room(gl, size, layout, language, colours)
    try:
        taken, kinds = watch_taken(room), set()
        for scene in itertools.islice(night(room), 3):
            room.frame()
            assert taken
            assert_clear(room, taken)
            if scene != "quiet":
                assert_leaders_are_named(room)
            kinds |= {one.kind for one in room.display.layout.over_map.labels.shown}
        assert kinds >= {"star", "tag", "badge", "site", "front", "caption", "town"}
    finally:
        room.display.close()


@pytest.mark.parametrize("size", [(1920, 1080), (3840, 2160), (1024, 1280)])
def test_labels_are_clear_of_each_other_on_any_screen(new_room, size):
    room = new_room(size)
    taken = watch_taken(room)
    room.add_report(WARNING, 6)
    room.watchman.seconds = 20
    room.console.poll()
    room.display.advance()
    room.look(102, 30, 1500e3)
    room.step()
    assert len(shown(room, "site")) == 2 and len(shown(room, "town")) > 8
    assert_clear(room, taken)


@pytest.mark.parametrize("wall", [False, True])
def test_an_alarm_out_of_sight_in_any_direction_or_behind_a_panel_has_an_arrow_in_the_clear(new_room, wall):
    room = new_room((1100, 620), display={"wall": wall})
    taken = watch_taken(room)
    room.add_report(WARNING, 6)
    room.step()
    room.look(100, 30, 400e3, 0, -90)
    room.step()
    cameras = [(100 - 6 * math.sin(turn), 30 - 6 * math.cos(turn)) for turn in np.arange(8) * math.pi / 4]
    cameras += [np.subtract((200, 60), room.map.ground_under(box.middle)).tolist() for box in taken]
    hidden = 0
    for camera in cameras:
        room.look(*camera, 400e3, 0, -90)
        room.step()
        assert_clear(room, taken)
        [(x, y)], [seen] = room.map.on_screen([(100, 30)])
        is_covered = bool(seen) and any(box.holds((x, y)) for box in taken)
        arrows, hidden = room.display.layout.over_map.labels.arrows, hidden + is_covered
        assert len(arrows) + len(shown(room, "star")) == 1
        if is_covered or not seen:
            toward = np.subtract((x, y), arrows[0].box.middle)
            assert toward @ arrows[0].toward > 0.9 * np.linalg.norm(toward)
        assert [one.sprite.text for one in shown(room, "tag")] == ["A  M 7.0"]
    assert hidden


def test_a_badge_is_neutral_then_shows_what_is_coming_and_then_what_came(new_room):
    room = new_room(sites={"places": [DAM]})
    room.step()
    calm = badges(room)["Dam"]
    assert calm.glyph and not calm.numeral and np.ptp(calm.colour) < 0.1
    room.add_report(WARNING, 6)
    for at, is_coming in ((10, True), (60, False)):
        room.look(100, 30.3, 500e3)
        picture, [status] = room.frame(at), room.situation.sites
        shaking, [label] = (status.incoming if is_coming else status.worst).shaking, shown(room, "badge")
        assert (label.sprite.numeral, label.sprite.ringed) == (shaking.intensity_class.label, is_coming)
        x, y, width, height = map(round, label.box)
        assert (picture[y : y + height, x : x + width, :3] == shaking.intensity_class.colour).all(axis=-1).mean() > 0.15


def test_weak_shaking_on_its_way_does_not_hide_the_damage_before_it(room):
    room.add_report(WARNING, 6)
    room.add_report(quake("eew:b", 100, 150, magnitude=5.8, warning=True, serial=1), 104)
    room.step()
    status, pair = room.situation.sites[0], badges(room)["Plant"]
    assert isinstance(pair, BadgePair) and pair.coming.ringed and not pair.worst.ringed
    labels = [figure.shaking.intensity_class.label for figure in (status.worst, status.incoming)]
    assert [pair.worst.numeral, pair.coming.numeral] == labels and labels[0] != labels[1]


@pytest.mark.parametrize("lack", [{"magnitude": None}, {"assumed_hypocentre": True}])
def test_a_site_is_not_shown_as_calm_when_its_shaking_is_not_estimated(room, lack):
    room.add_report(replace(WARNING, max_intensity=Intensity("mmi", 7), **lack), 6)
    room.step()
    assert room.situation.alarms
    assert {name: badge.numeral for name, badge in badges(room).items()} == {"Plant": "?", "Dam": "?"}


def test_a_star_is_red_only_while_its_critical_alarm_stands(room):
    room.add_report(WARNING, 6)
    room.step()
    assert room.situation.alarms[0].priority == "critical"
    assert [one.sprite.colour for one in shown(room, "star")] == [theme.DANGER]
    room.add_report(replace(WARNING, serial=2, cancelled=True), 9)
    room.step()
    assert np.ptp(shown(room, "star")[0].sprite.colour) < 0.1
    assert not any(badge.numeral for badge in badges(room).values())


def test_running_fronts_and_a_drifting_camera_leave_the_labels_where_they_are(room):
    room.add_report(WARNING, 6)
    room.watchman.seconds = 45
    room.step()
    room.look(103, 30, 1100e3)
    room.frame(46)
    labels, sheet = room.display.layout.over_map.labels, room.map.sprites
    layouts, painted, letter = labels.layouts, sheet.painted, shown(room, "front")[0]
    for _frame in range(5):
        room.watchman.seconds += 0.04
        room.step()
    assert (labels.layouts, sheet.painted) == (layouts, painted)
    assert 0 < math.dist(shown(room, "front")[0].box[:2], letter.box[:2]) < 3

    seen = []
    for frame in range(12):
        room.look(103 + 0.02 * frame, 30, 1100e3)
        room.step()
        seen.append({(one.kind, one.subject): one.box for one in shown(room, "town", "site", "badge", "tag")})
    assert len(seen[0]) > 15
    for name in set().union(*seen):
        boxes = [frame.get(name) for frame in seen]
        jumps = [a != b and not (a and b and math.dist(a[:2], b[:2]) < 4) for a, b in itertools.pairwise(boxes)]
        assert sum(jumps) <= 2, name
    assert len(seen[0].keys() & seen[-1].keys()) > 0.8 * len(seen[0])


def test_ten_thousand_sites_are_thinned_to_the_worst_and_cost_two_triangles_a_label(new_room, tmp_path):
    places = np.random.default_rng(3).normal((100.2, 30.3), 0.7, (10_000, 2))
    rows = "".join(f"S{number},{east:.4f},{north:.4f},school\n" for number, (east, north) in enumerate(places))
    (path := tmp_path / "sites.csv").write_text(f"name,longitude,latitude,type\n{rows}")
    room = new_room(sites={"file": path})
    taken = watch_taken(room)
    room.add_report(WARNING, 12)
    room.step()
    room.look(100, 30.3, 500e3)
    room.step()
    assert_clear(room, taken)
    assert_leaders_are_named(room)
    assert 10 < len(shown(room, "badge")) < 60 and 100 < len(shown(room, "mark")) < 700
    _sites, had, soon = room.situation.site_severities
    severities = np.fmax(had, soon)
    badged, marked = (
        [one.subject for one in shown(room, kind) if type(one.subject) is int] for kind in ("badge", "mark")
    )
    assert np.median(severities[badged]) > np.percentile(severities[marked], 75)
    assert (np.diff(severities[[one for one in marked if one not in badged]]) >= 0).all()
    assert imgui.get_draw_data().total_idx_count // 3 < 10_000


def test_a_click_opens_a_site_with_its_figures_and_its_contact_but_not_on_the_wall(new_room):
    room = new_room(sites={"places": [DAM]})
    room.add_report(WARNING, 6)
    room.step()
    room.look(100, 30.3, 500e3)
    room.frame(10)
    room.pointer.press(shown(room, "site")[0].box.middle, turning=False)
    room.pointer.release()
    room.step()
    status = site.status_of(room.situation, room.state.site)
    facts = dict(site.facts(room.situation, status, with_contact=True))
    assert facts.pop("Position").startswith("30.900")
    public = {"Do now": "Close the gates", "Type": "dam", "Threshold": "IV"}
    assert facts == public | {"Contact": "Duty engineer", "Phone": "555 0100", "Height": "156 m"}
    assert dict(site.facts(room.situation, status, with_contact=False)).keys() == {*public, "Position"}
    shaking = status.incoming.shaking
    figure, cause = site.figure_words(status.incoming, room.situation.now)
    assert figure.startswith(f"MMI {shaking.intensity:.1f} (") and cause == "A  M 7.0, Litang"
    assert figure.endswith(f"S in {math.floor(shaking.s_time - room.situation.now)} s")
    room.press("Esc")
    assert room.state.site is None


def test_the_wall_draws_an_open_site_without_its_contact(new_room, monkeypatch):
    room, written = new_room(sites={"places": [DAM | {"action": "长" * 900}]}, display={"wall": True}), []
    monkeypatch.setattr(site, "write", lambda _at, words, *_how, **_named: written.append(words))
    room.display.actions.apply(OpenSite(room.console.sites[0]))
    room.step()
    assert {"Dam", "none expected", "IV"} <= set(written)
    assert not {"Duty engineer", "555 0100", "156 m"} & set(written)


def test_no_town_is_named_with_its_address():
    assert towns()[towns().find("\nmianzhu\n", 1)[0]].name == "Mianzhu"
    assert not [town.name for town in map(towns().__getitem__, range(len(towns()))) if "," in town.name]


def test_lit_stations_have_numerals_that_nothing_covers(room):
    taken = watch_taken(room)
    tell(room, 100, (7, 5, 1, 1))
    room.step()
    assert [one.sprite.text for one in shown(room, "station")] == ["VII", "V"]
    assert_clear(room, taken)


def test_a_walls_names_cannot_be_mistaken_and_its_badges_give_one_figure(gl):
    room = open_room(gl, (1280, 720), "wall", "en", "dark", map={"built_in": []})
    with contextlib.closing(room.display):
        for scene in itertools.islice(night(room), 4):
            room.step()
            boxes = {
                one.subject: shapely.box(*one.box[:2], one.box.right, one.box.bottom) for one in shown(room, "badge")
            }
            assert not any(isinstance(one, BadgePair) for one in badges(room).values())
            for name in (one for one in shown(room, "site") if not one.leader):
                box = shapely.box(*name.box[:2], name.box.right, name.box.bottom)
                assert min(boxes, key=lambda number: boxes[number].distance(box)) == name.subject, (scene, name.sprite)
            soon = [one for one in room.situation.ranked_sites[:4] if one.incoming]
            assert {one.site.name for one in soon} <= {one.sprite.text for one in shown(room, "site")}, scene


def test_names_that_slide_in_a_hurried_frame_stay_on_their_towns_and_clear_and_are_soon_laid_out_again(room):
    room.add_report(WARNING, 6)
    room.look(103, 30, 1100e3)
    room.frame(46)
    room.map.in_software = True
    labels, taken, layouts = room.display.layout.over_map.labels, watch_taken(room), []
    for frame in range(1, 21):
        room.look(103 + 0.03 * frame, 30, 1100e3 - 5e3 * frame, frame / 2)
        before = labels.layouts
        room.step()
        layouts.append(labels.layouts - before)
        assert_clear(room, taken)
        dots = [one for one in shown(room, "mark") if isinstance(one.subject, tuple)]
        places = [(towns()[one.subject[1]].longitude, towns()[one.subject[1]].latitude) for one in dots]
        assert len(dots) == len(shown(room, "town")) > 5
        np.testing.assert_allclose([one.box.middle for one in dots], room.map.on_screen(places)[0], atol=0.01)
    assert 2 <= layouts.count(2) < layouts.count(1)
    slid = labels._layers["lower"]
    room.step()
    assert labels._layers["lower"] is labels._laid_out is not slid
