import contextlib
import threading

import numpy as np
import pytest
import shapely

from feeds.errors import QuakeshadeError
from feeds.report import Report
from monitor.config import Config
from monitor.config.layer import LayerSection
from monitor.gis import structures
from monitor.gis.shipped import table
from monitor.language import in_language
from monitor.render.renderer import Renderer
from monitor.scene import base_map
from monitor.scene.built_in import NUMBERS
from monitor.scene.cells import cells_in_view
from monitor.scene.ground import CaptionKind
from monitor.scene.layers import Layers
from monitor.scene.palette import palette_for
from monitor.situation.document import document
from monitor.terrain.camera import Camera, Viewport
from monitor.terrain.ellipsoid import to_ecef
from monitor.volumes.shapes import Fill
from tests.support.command import wait_until
from tests.support.layers import feature, geojson
from tests.support.stores import T0

DARK, LIGHT = palette_for("standard", False), palette_for("standard", True)
SICHUAN, VAN = Camera(103.6, 31, 600e3), Camera(43.5, 38.8, 400e3, 0, -70)
SIZE = (640, 400)


@pytest.fixture
def open_map(globe):
    with contextlib.ExitStack() as stack:

        def start(*own, built_in=tuple(NUMBERS)):
            return stack.enter_context(contextlib.closing(Layers(own, globe.relief, built_in)))

        yield start


def look(layers, camera, palette=DARK, hidden=(), wait=True, **more):
    layers.follow(Viewport(camera, SIZE), 0.5, palette, frozenset(hidden), wait, **more)
    return {caption.text: caption for caption in layers.captions}


@pytest.fixture
def shoot(gl, globe):
    renderers = {}

    def take(layers, camera, palette=DARK):
        look(layers, camera, palette)
        layers.over_shaking.hidden_layers = layers.cache.hidden_layers
        renderer = renderers[layers] = renderers.get(layers) or Renderer(gl, layers.cache, layers.over_shaking)
        renderer.draw(globe.settle(Viewport(camera, SIZE)))
        return renderer.canvas.frame.whole.read_colour()

    yield take
    for renderer in renderers.values():
        renderer.release()


@pytest.mark.parametrize(
    "camera",
    [SICHUAN, Camera(180, -17, 90e3, 90, -10), Camera(20, 89, 900e3), Camera(0, 0, 20e6), Camera(86, 28, 2e3, 0, -5)],
)
def test_the_cells_cover_all_the_ground_in_view_once(camera):
    view, chance = Viewport(camera, SIZE), np.random.default_rng(1)
    places = (camera.longitude, camera.latitude) + chance.normal(size=(50_000, 2)) * 10 ** chance.uniform(
        -3, 2, (50_000, 1)
    )
    places = np.c_[(places[:, 0] + 180) % 360 - 180, places[:, 1]][np.abs(places[:, 1]) < 90]
    ground = to_ecef(*places.T)
    pixels, ahead_m = view.project(ground)
    seen = (ahead_m > 0) & ((pixels >= 0) & (pixels < SIZE)).all(axis=1) & (((view.eye - ground) * ground).sum(1) > 0)
    cells = cells_in_view(view, 0.5)
    boxes = np.array([cell.box for cell in cells])
    within = ((places[seen, None] >= boxes[:, :2]) & (places[seen, None] < boxes[:, 2:])).all(axis=2).sum(axis=1)
    assert seen.sum() > 1000
    assert within.min() == 1
    assert not any(one.overlaps(other) for one in cells for other in cells if one != other)
    assert len(cells) < 150


def test_cutting_into_cells_loses_no_stretch_of_a_border_that_follows_their_edge(open_map):
    layers, window = open_map(built_in=["borders"]), shapely.box(-73.9, 44.8, -71.2, 45.6)
    look(layers, Camera(-72.5, 45.2, 400e3))
    drawn = shapely.union_all([shape.footprint for shape in layers.shapes().values()]) & window
    shipped = shapely.union_all(table("borders").lines(table("borders").near(window.bounds))) & window
    assert shipped.length > 2.7
    assert shipped.segmentize(0.01).hausdorff_distance(drawn.segmentize(0.01)) < 0.002


def test_the_layers_are_where_they_belong(open_map):
    layers = open_map()
    places = {
        "belts": (142.5, 38.3, 1),
        "coastlines": (-5.6, 36.0, 3e3),
        "faults": (-120.43, 35.9, 3e3),
        "plates": (144.0, 38.0, 30e3),
        "lakes": (42.9, 38.6, 1),
        "rivers": (31.23, 30.05, 5e3),
        "roads": (-118.25, 34.05, 5e3),
    }
    for key, place in places.items():
        layers.unseen = frozenset(NUMBERS.values()) - {NUMBERS[key]}
        assert layers.feature_at(*place)[0].built_in == key
        assert layers.feature_at(-140, 10, 50e3) is None


def test_no_province_line_runs_along_a_border():
    borders, provinces = (table(name).lines(table(name).zooms < 99) for name in ("borders", "province_lines"))
    assert len(provinces) > 5000
    assert not shapely.STRtree(borders).query(provinces, "dwithin", 0.004).size


def test_a_journey_and_a_change_of_theme_end_as_a_fresh_start_does_and_keep_few_cells(open_map, shoot, monkeypatch):
    monkeypatch.setattr(base_map, "SPARE_CELLS", 3)
    layers = open_map()
    dark = shoot(layers, VAN)
    for camera in (Camera(43, 38, 100e3), SICHUAN, Camera(136, 35, 80e3), Camera(41, 38.8, 400e3)):
        look(layers, camera)
        assert len({key[0] for key in layers.shapes()}) <= len(cells_in_view(Viewport(camera, SIZE), 0.5)) + 3
        assert len(layers.cache) + len(layers.over_shaking) == len(layers.shapes())
    light = shoot(layers, VAN, LIGHT)
    assert (light == shoot(open_map(), VAN, LIGHT)).all()
    assert (light != dark).any(axis=-1).mean() > 0.05
    built = layers.cache.counters.built
    assert (shoot(layers, VAN) == dark).all()
    assert layers.cache.counters.built == built


def test_a_window_says_what_is_loading_gives_way_and_keeps_the_old_zoom_until_the_new_is_whole(open_map, monkeypatch):
    monkeypatch.setattr(base_map, "_SLICE_S", 0)
    layers = open_map(built_in=["rivers", "roads"])
    for _ in range(5):
        look(layers, SICHUAN, hidden=[NUMBERS["roads"]], wait=False, delay_s=1e9)
    assert (layers.loading, len(layers.cache), layers.has_news) == (["Rivers"], 0, True)

    def settled(camera):
        look(layers, camera, wait=False)
        assert camera is SICHUAN or not layers.loading
        return not layers.has_news and not layers._cells.stale

    for camera in (SICHUAN, Camera(103.6, 31, 200e3)):
        wait_until(lambda camera=camera: settled(camera), "the cells")
        fresh = open_map(built_in=["rivers", "roads"])
        look(fresh, camera)
        assert not layers.loading
        assert fresh.shapes().keys() <= layers.shapes().keys()


def test_a_damaged_table_is_named_and_the_others_are_drawn(open_map, monkeypatch):
    monkeypatch.setattr(base_map, "table", lambda name: table("gone" if name == "rivers" else name))
    layers = open_map(built_in=["rivers", "faults"])
    assert "Longriba fault" in look(layers, SICHUAN)
    assert ["rivers could not be drawn" in layer.error for layer in layers.layers] == [False, True]
    assert not layers.loading


def test_names_are_those_in_view_thinned_by_zoom_and_steady(open_map):
    layers = open_map()
    near = look(layers, SICHUAN)
    kinds = {"Longmen Shan thrust belt": "FAULT", "Sichuan belt": "BELT", "Sichuan": "REGION", "Min River": "WATER"}
    assert {text: near[text].kind.name for text in kinds} == kinds
    assert not {"Yunnan", "Lake Van"} & near.keys()
    assert look(layers, Camera(103.601, 31, 600e3))["Sichuan belt"] is near["Sichuan belt"]
    assert "Sichuan" not in look(layers, SICHUAN, hidden=[NUMBERS["provinces"]])
    with in_language("zh"):
        assert {"龙门山断裂带", "四川省", "岷江"} <= look(layers, SICHUAN).keys()
    assert not kinds.keys() - {"Sichuan belt"} & look(layers, Camera(103.6, 31, 12e6)).keys()


def test_any_layer_is_labelled_from_a_field_the_largest_first_and_never_too_many(tmp_path, open_map):
    wells = [feature(shapely.Point(103 + number / 100, 31), Code=str(number)) for number in range(100)]
    others = [
        feature(shapely.LineString([(103, 30), (104, 30.5)]), Code="Pipe\nline"),
        feature(shapely.box(103, 31, 104, 32), Code="Field"),
        feature(shapely.box(10, 31, 14, 35), Code="Far"),
        feature(shapely.box(102, 30, 105, 33)),
    ]
    settings = LayerSection(file=geojson(tmp_path / "a.geojson", *wells, *others), label="code")
    captions = look(layers := open_map(settings, built_in=()), SICHUAN)
    assert (list(captions)[:2], len(captions)) == (["Field", "Pipe line"], 30)
    assert {caption.kind for caption in captions.values()} == {CaptionKind.LAYER}
    assert np.linalg.norm(captions["Field"].spots_ecef[0] - to_ecef(103.5, 31.5)) < 15e3

    geojson(settings.file, feature(shapely.Point(103, 31), name="x", depth=3))
    wait_until(lambda: "label can be one of: name, depth" in layers.layers[0].error, "the error")
    assert "Field" in look(layers, SICHUAN)
    with pytest.raises(QuakeshadeError, match="no feature has the field 'code'; label can be one of: name, depth"):
        open_map(settings)


def test_own_belts_are_hatched_over_the_shaking_and_own_borders_replace_ours(tmp_path, open_map):
    path = geojson(tmp_path / "a.geojson", feature(shapely.box(179, 0, -179, 1), name="A"))
    tables = [{"kind": "belts", "label": "name"}, {"kind": "belts", "fill": "red"}, {"kind": "borders"}]
    config = Config(layer=[{"file": path, **keys} for keys in tables])
    assert set(config.map.built_in) - set(config.map.shown(config.layer)) == {"borders"}
    layers, camera = open_map(*config.layer, built_in=()), Camera(-180, 0.5, 500e3)
    assert look(layers, camera)["A"].kind == CaptionKind.BELT
    fills = [style for style in layers.over_shaking.styles.values() if isinstance(style, Fill)]
    assert [style.hatch_px[1] > 0 for style in fills] == [True, True]
    [dark] = layers.cache.styles.values()
    look(layers, camera, LIGHT)
    [light] = layers.cache.styles.values()
    assert sum(light.colour[:3]) < 1.5 < sum(dark.colour[:3])


def test_the_operators_layers_keep_their_keys_beside_the_newer_built_in_ones(tmp_path, open_map):
    layers = open_map(LayerSection(file=geojson(tmp_path / "a.geojson", feature(shapely.Point(0, 0))), name="Rivers"))
    assert [layer.built_in for layer in layers.layers][:5] == ["belts", "coastlines", "faults", "plates", None]
    assert [layer.built_in for layer in layers.layers if layer.name == "Rivers"] == [None]


def test_a_card_does_not_wait_for_the_faults_and_then_follows_their_file(tmp_path, new_room, monkeypatch):
    def write(name):
        return geojson(tmp_path / "a.geojson", feature(shapely.LineString([(100.05, 29), (100.05, 31)]), name=name))

    gate, real = threading.Event(), structures.read_features
    monkeypatch.setattr(structures, "read_features", lambda *given: gate.wait(30) and real(*given))
    room = new_room((640, 400), map={"built_in": []}, layer=[{"file": write("F1"), "kind": "faults", "label": "name"}])
    place = {"origin_time": T0, "longitude": 100.0, "latitude": 30.0, "depth_km": 10.0}
    room.add_report(Report(catalog="a", event_id="b", magnitude=7.0, warning=True, **place), 3)
    room.console.poll()
    room.display.advance()
    assert room.situation.cards[0].structure is None
    gate.set()
    room.frame()
    assert document(room.situation)["events"][0]["structure"] == {"kind": "fault", "name": "F1", "distance_km": 4.8}
    write("Second")
    wait_until(lambda: room.frame().any() and room.situation.cards[0].structure.name == "Second", "the new name")
