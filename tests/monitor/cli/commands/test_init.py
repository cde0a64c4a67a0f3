import json
import os
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from feeds.presets import PRESETS
from monitor.alarms.rules import BY_INTENSITY
from monitor.cli import checks
from monitor.cli.new_room import choices
from monitor.cli.new_room.region import read_region, widened, width_deg, written
from monitor.cli.new_room.survey import survey
from monitor.config import read_config
from monitor.store.log import Log
from tests.support.agencies import seconds
from tests.support.new_room import DAY_S, along_a_fault

TAIWAN, FAULT = "119.5,21.5,122.5,25.5", ((121.1, 22.7), (121.7, 24.2))
ROOM, BELTS = Path("room.toml"), Path("room-data/belts.geojson")
SITES = "name,longitude,latitude\nDam,121.24,24.81\n"


@pytest.fixture
def init(cli, tmp_path, monkeypatch, connections):
    """The command, less doctor's trials of OpenGL and the voice, which take long."""
    monkeypatch.chdir(tmp_path)
    for check in ("_opengl", "_voice"):
        monkeypatch.setattr(checks, check, lambda *_: ("ok", "not tried"))
    return lambda *options, region=TAIWAN: cli("init", "--region", region, *options)


def listed():
    return [path.name for path in Path().iterdir()]


def stored():
    with Log(read_config(ROOM).store.path) as log:
        return log.last_seq


def belts():
    return shapely.from_geojson(BELTS.read_text())


@pytest.mark.parametrize(
    ("region", "feeds", "model", "zone", "town"),
    [
        ("122,24,146,46", "wolfx-jma p2pquake", "jma", "Asia/Tokyo", "Sendai"),
        ("119, 21, 123, 26", "wolfx-taiwan", "mmi", "Asia/Taipei", "Kaohsiung"),
        ("97，26，109，34.5", "wolfx-cenc wolfx-sichuan", "china-tibet", "Asia/Shanghai", "Chengdu"),
        ("26 36 45 42", "afad", "mmi", "Europe/Istanbul", "İzmir"),
        ("−76,−56,−66,−17", "", "mmi", "America/Santiago", "Antofagasta"),
        ("-125,32,-114,42", "earthscope-stations", "mmi", "America/Los_Angeles", "Los Angeles"),
        ("[6, 36, 19, 47]", "ingv", "mmi", "Europe/Rome", "Naples"),
        ("95,-11,141,6", "bmkg", "mmi", "Asia/Jakarta", "Medan"),
        ("165,-48,-175,-33", "geonet geonet-stations", "mmi", "Pacific/Auckland", "Wellington"),
        ("176,-21,182,-15", "", "mmi", "Pacific/Fiji", "Tubou"),
        ("80,26,88.5,30.5", "", "mmi", "Asia/Kathmandu", "Pokhara"),
        ("19,34,29,42", "", "mmi", "Europe/Athens", "Athens"),
        ("-140,-40,-130,-30", "", "mmi", "UTC", "Centre of the region"),
        ("-180,-90,180,90", "wolfx-jma wolfx-taiwan geonet", "mmi", "UTC", "Lima"),
        ("139.76,35.68,139.77,35.69", "wolfx-jma", "jma", "Asia/Tokyo", "Chiyoda"),
    ],
)
def test_offline_it_writes_the_room_that_fits_and_contacts_nothing(init, connections, region, feeds, model, zone, town):
    status, output, _ = init("--offline", "-o", ROOM, region=region)
    config = read_config(ROOM)
    assert (status, connections, config.terrain.tiles) == (0, [], None)
    assert {feed.source for feed in config.feed} >= {"usgs", "emsc", *feeds.split()}
    assert (config.shaking.model, config.display.timezone) == (model, zone)
    assert config.display.home == config.stations.region == read_region(region)
    assert any(site.name.startswith(town) for site in config.sites.places)
    assert config.alarms.rule[:3] == BY_INTENSITY
    assert "FAILED" not in output and "store" in output and output.endswith("live --config room.toml\n")
    assert "no features" not in output
    assert "wolfx" in feeds or "No feed brings early warnings for this region" in output


def test_every_regional_preset_is_chosen_for_its_own_country():
    for name, preset in PRESETS.items():
        if preset.region:
            found = survey(region := read_region(",".join(map(str, preset.region))), (), 1.7e9)
            assert name in choices.regional_feeds(region, found) and preset.country in (None, *found.countries)


def test_a_neighbour_inside_an_agencys_box_is_not_promised_its_warnings(init):
    assert "No feed brings early warnings" in init("--offline", region="126,34,129.5,38.5")[1]
    assert [feed.source for feed in read_config(ROOM).feed] == ["usgs", "emsc"]


def test_the_sites_decide_the_country_and_keep_the_usual_rules(init):
    Path("sites.csv").write_text("name,longitude,latitude\nPort,129.04,35.1\nDepot,100,13\nYard,127,37.5\n")
    status, _, errors = init("--offline", "--sites", "sites.csv", region="122,24,146,46")
    config = read_config(ROOM)
    assert (status, config.shaking.model, config.display.timezone, config.alarms.rule) == (0, "mmi", "Asia/Seoul", ())
    assert "sites outside the region, 1 of 3: Depot" in errors and len(config.sites.read()) == 3


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ("146,46,122,24", "south above its north; did you mean 122,24,146,46?"),
        ("146,24,122,46", "did you mean 122,24,146,46?"),
        ("24,122,46,146", "did you mean 122,24,146,46?"),
        ("122,146,24,46", "did you mean 122,24,146,46?"),
        ("100,-60,-70,60", "give the east as 290"),
        ("10,10,10,20", "has no area"),
        ("122,", "four numbers and no spaces"),
        ("1,2,3,nan", "four numbers"),
        ("Japan", "four numbers"),
    ],
)
def test_a_wrong_region_is_refused_with_its_cause(init, region, cause):
    status, _, errors = init("--offline", region=region)
    assert (status, listed()) == (2, []) and cause in errors


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--sites", "none.csv"], "none.csv"),
        (["--sites", "sites.csv", "--region", "10,40,20,50", "-o", "sites.csv"], "was not written by init"),
        (["--sites", "sites.csv", "--region", "41,12,42,13"], "did you mean --region 12,41,13,42?"),
        (["--feed", "usgss"], "no such feed"),
        (["--tiles", "http://127.0.0.1/tiles"], "{z}"),
        (["--catalog", "nowhere"], "--catalog takes"),
        (["-o", "none/room.toml"], "there is no folder"),
        (["-o", "."], "is a directory"),
    ],
)
def test_a_wrong_option_writes_nothing(init, options, cause):
    Path("sites.csv").write_text(text := "name,longitude,latitude\nForum,12.48,41.89\n")
    status, _, errors = init("--offline", *options)
    assert status and cause in errors
    assert (listed(), Path("sites.csv").read_text()) == (["sites.csv"], text)


@given(st.integers(-1800, 1800), st.integers(-900, 800), st.integers(1, 1700), st.integers(1, 100))
def test_any_box_reads_back_widens_round_itself_and_has_a_bounded_count_of_tiles(west, south, width, height):
    box = read_region(",".join(str(side / 10) for side in (west, south, west + width, south + height)))
    assert read_region(written(box)) == box and width_deg(box) == pytest.approx(width / 10)
    assert max(abs(box.west), abs(box.east)) <= 180
    assert widened(box, 2).contains((west + width / 2) / 10, box.north) and width_deg(widened(box, 2)) > 1.999
    assert choices.tile_count(box, choices.tile_zoom(box)) <= 2000


@pytest.mark.parametrize("name", ['it\'s "ours" # 1', "back\\new", "台站 ü 🌋", "~sites", "$HOME; ls"])
def test_any_path_survives_in_the_file_and_in_the_command(init, name, monkeypatch, tmp_path):
    for folder in (name, "rooms"):
        Path(folder).mkdir()
    (sites := Path(name, f"{name}.csv")).write_text(SITES)
    for output in (Path("rooms", f"{name}.toml"), Path(f"{name}.toml")):
        monkeypatch.chdir(tmp_path)
        status, said, _ = init("--offline", "--sites", sites, "-o", output)
        assert (status, shlex.split(said.splitlines()[-1])[1:]) == (0, ["live", "--config", str(output)])
        monkeypatch.chdir("rooms")
        config = read_config(tmp_path / output)
        assert [site.name for site in config.sites.read()] == ["Dam"]
        assert config.store.path.exists() and config.layer[0].file.exists()


def test_a_path_that_a_configuration_cannot_hold_is_refused(init):
    Path("two\nlines.csv").write_text(SITES)
    status, _, errors = init("--offline", "--sites", "two\nlines.csv")
    assert (status, len(listed())) == (1, 1) and "rename it" in errors


@pytest.mark.parametrize(
    ("region", "fault"),
    [(TAIWAN, FAULT), ("178,-19,-178,-16", ((179.2, -17), (180.8, -18))), ("121.4,23.4,121.41,23.41", FAULT)],
)
def test_it_fetches_the_terrain_and_the_past_once_and_draws_belts(init, services, connections, region, fault):
    services.past.quakes = along_a_fault(*fault)
    status, output, _ = init(*services.options, region=region)
    assert (status, stored()) == (0, 150) and "answers" in output and set(connections) == {"127.0.0.1"}
    assert len(services.tiles.asked) == len(set(services.tiles.asked)) > 10
    held = [belts().covers(shapely.Point(one.longitude, one.latitude)) for one in services.past.quakes]
    assert sum(held) > 100 and belts().area < 0.5
    before = ROOM.read_bytes(), BELTS.read_bytes(), len(services.tiles.asked), len(services.catalog.requests)
    assert init(*services.options, region=region)[0] == 0
    assert before == (ROOM.read_bytes(), BELTS.read_bytes(), len(services.tiles.asked), len(services.catalog.requests))


def test_each_fetch_has_a_progress_bar_on_a_terminal(init, services, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    errors = init(*services.options)[2]
    assert f"#]  {len(services.tiles.asked)}/{len(services.tiles.asked)}" in errors and "#]  100%" in errors


@pytest.mark.parametrize("interrupted", [False, True])
def test_it_goes_on_from_a_failure_or_from_ctrl_c(init, services, interrupted):
    services.past.quakes, middle = along_a_fault(*FAULT), time.time() - 3 * 365 * DAY_S

    def stop_half_way(request):
        if seconds(request.query["starttime"]) < middle:
            return services.past(request)
        if interrupted:
            os.kill(os.getpid(), signal.SIGINT)
        return 403, b""

    services.catalog.answer, services.tiles.fault = stop_half_way, lambda zoom, x, y: zoom == 7 and (503, b"")
    status, output, errors = init(*services.options)
    assert status == 1 and errors.endswith("run the same command to go on from here\n") and 0 < stored() < 150
    assert interrupted or ("the terrain and the past catalogue failed" in errors and "live --config" in output)
    assert BELTS.exists()

    services.catalog.answer, services.tiles.fault = services.past, lambda *_: None
    services.tiles.asked.clear()
    services.catalog.requests.clear()
    assert (init(*services.options)[0], stored()) == (0, 150) and not belts().is_empty
    assert min(services.tiles.asked)[0] == 7
    assert min(seconds(request.query["starttime"]) for request in services.catalog.requests) >= middle


def test_a_lost_store_or_folder_is_fetched_again(init, services):
    services.past.quakes = along_a_fault(*FAULT, count=20)
    init(*services.options)
    for path in Path("room-data").glob("store.*"):
        path.unlink()
    assert (init(*services.options)[0], stored()) == (0, 20)
    shutil.rmtree("room-data")
    assert (init(*services.options)[0], stored()) == (0, 20)


def test_a_later_run_adds_its_options_to_the_earlier_ones(init, services):
    Path("sites.csv").write_text(SITES)
    init("--offline")
    assert init(*services.options)[0] == 0 and services.tiles.asked
    ROOM.chmod(0o600)
    assert init("--offline", "--sites", "sites.csv")[0] == init("--offline")[0] == 0
    config = read_config(ROOM)
    assert [site.name for site in config.sites.read()] == ["Dam"] and ROOM.stat().st_mode & 0o777 == 0o600
    assert (config.terrain.tiles, [feed.source for feed in config.feed]) == (services.tiles.url, [services.options[-1]])


def test_what_the_user_has_edited_is_never_changed(init, services):
    services.past.quakes = along_a_fault(*FAULT)
    Path("sites.csv").write_text(SITES)
    init("--offline", *services.options)
    ROOM.write_text(mine := ROOM.read_text("utf-8").replace("Asia/Taipei", "UTC"), "utf-8")
    BELTS.write_text(drawn := json.dumps(json.loads(BELTS.read_text()), indent=2))
    status, output, _ = init(*services.options)
    assert (status, stored(), output.count("edited, and is kept")) == (0, 150, 2)
    status, _, errors = init("--offline", "--sites", "sites.csv")
    assert status == 1 and "--sites differs" in errors
    status, _, errors = init("--offline", region="26,36,45,42")
    assert status == 1 and f"is the room for {TAIWAN}" in errors
    assert (ROOM.read_text("utf-8"), BELTS.read_text()) == (mine, drawn)
