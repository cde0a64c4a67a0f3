"""Sites and rules are read again while a real ingest process runs, and its display follows."""

import asyncio
import json
import time

import pytest
import shapely

from feeds.errors import QuakeshadeError
from monitor.clock import WallClock
from monitor.config import Config, read_config
from monitor.ingest.messages import Watch
from monitor.ingest.reloading import SHORTENED_S, Reloader
from monitor.ui.console import Console
from tests.support.alarms import just_now
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.places import GIS_FILES, save_places, save_workbook
from tests.support.stores import publish, quake

HEADER = "name,longitude,latitude,type,alarm_at,action\n"
PLANT, LINE = "Plant,100,30,plant,,\n", "Line,100,30.5,rail,IV,Stop trains\n"
RULE = '[[alarms.rule]]\nname = "plants"\npriority = "critical"\nmmi = "V"\ntypes = ["{}"]\naction = "Shut down"\n'


def test_a_watch_and_its_display_follow_saved_files_and_keep_the_old_ones_for_a_bad_one(
    tmp_path, store_path, mosquitto, webhook
):
    (sites := tmp_path / "sites.csv").write_text(HEADER + PLANT)
    (file := tmp_path / "room.toml").write_text(
        settings := f'store.path = "{store_path}"\nsites.file = "sites.csv"\n'
        f'[[feed]]\nsource = "{mosquitto.url("quakes")}"\n'
        f'[alarms]\nsound = false\nfeed_grace_s = 600\noutput = [{{url = "{webhook.url}"}}]\n'
    )
    config = read_config(file)
    with ForkedIngest(Watch(config, 3600, file)) as process:
        console = Console(config, process, WallClock(), time.monotonic)

        def until(holds, what):
            def shown():
                console.poll()
                return holds(console.advance(None))

            wait_until(shown, what)
            return console.situation

        def texts(situation):
            return {alarm.id: alarm.text for alarm in situation.alarms if alarm.kind == "fault"}

        until(lambda now: any(one.state == "up" for one in now.health), "the feed")
        publish(mosquitto, [quake("net:a", just_now() - 200, magnitude=6.5)])
        until(lambda now: now.focus and now.focus.alarm, "the alarm")

        sites.write_text(HEADER + PLANT + LINE)
        now = until(lambda now: now.focus.action == now.focus.alarm.action == "Stop trains", "the new site")
        assert [one.site.name for one in now.sites] == [one.name for one in console.sites] == ["Plant", "Line"]

        sites.write_text(HEADER + PLANT + LINE.replace("IV", "soon"))
        now = until(lambda now: "fault:sites" in texts(now), "the complaint")
        assert "sites.csv: line 3: alarm_at: expected a class" in texts(now)["fault:sites"]
        assert (now.focus.action, console.config.sites.read()) == ("Stop trains", console.sites)
        sites.write_text(HEADER + PLANT + LINE)
        until(lambda now: "fault:sites" not in texts(now), "the complaint to clear")

        file.write_text(settings + RULE.format("plants"))
        now = until(lambda now: "fault:thresholds" in texts(now), "the doubt")
        assert "did you mean 'plant'?" in texts(now)["fault:thresholds"]
        file.write_text(settings + RULE.format("plant"))
        now = until(lambda now: now.focus.action == now.focus.alarm.action == "Shut down", "the new rule")
        assert "fault:thresholds" not in texts(now)
        wait_until(lambda: "Shut down" in json.dumps([body for _, _, body in webhook.posts]), "the webhook")
        console.close()
    steps = [body for _, _, body in webhook.posts if body["alarm"]["kind"] == "event"]
    assert [(step["what"], step["sounds"]) for step in steps if step["what"] != "revised"] == [
        ("raised", True),
        ("escalated", False),
        ("escalated", False),
    ]


@pytest.fixture
def reloader(tmp_path):
    (tmp_path / "sites.csv").write_text(HEADER + PLANT + LINE)
    (file := tmp_path / "room.toml").write_text('[sites]\nfile = "sites.csv"\n' + RULE.format("plant"))
    config = read_config(file)
    reloader = Reloader(config, file, config.sites.read())
    assert reloader.accept(reloader.read(0)).rules is None
    return reloader


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("sites.csv", "", "no header"),
        ("sites.csv", HEADER, "lists no sites"),
        ("sites.csv", HEADER + PLANT + LINE[:-7], "breaks off"),
        ("sites.csv", HEADER + "Other,100,3", "breaks off"),
        ("room.toml", "", "lists no sites"),
        ("room.toml", '[sites]\nfile = "sites.csv"\n[[alarms.rule]]\nname = "pl', "not valid TOML"),
        ("room.toml", '[sites]\nfile = "other.csv"\n', "No such file"),
    ],
)
def test_a_half_written_file_is_refused(reloader, tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(QuakeshadeError, match=words):
        reloader.read(SHORTENED_S)


def test_a_workbook_is_read_again_and_half_of_one_is_refused(tmp_path):
    rows = [["name", "longitude", "latitude"], ["Plant", 100, 30]]
    config = Config(sites={"file": (path := save_workbook(tmp_path / "sites.xlsx", Sites=rows))})
    reloader = Reloader(config, None, config.sites.read())
    reloader.accept(reloader.read(0))
    whole = save_workbook(path, Sites=[*rows, ["Line", 100, 30.5]]).read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(QuakeshadeError, match=r"sites\.xlsx"):
        reloader.read(SHORTENED_S)
    path.write_bytes(whole)
    assert [site.name for site in reloader.read(0).sites] == ["Plant", "Line"]


def test_a_file_that_has_only_lost_whole_rows_is_given_time_to_grow_again(reloader, tmp_path):
    (tmp_path / "sites.csv").write_text(HEADER + PLANT)
    assert reloader.read(SHORTENED_S / 2) is None
    assert [site.name for site in reloader.read(SHORTENED_S).sites] == ["Plant"]


@pytest.mark.parametrize("name", GIS_FILES)
async def test_every_kind_of_file_is_followed(tmp_path, monkeypatch, name):
    monkeypatch.setattr("monitor.ingest.reloading.LOOK_S", 0.01)
    path = save_places(tmp_path / name, [shapely.Point(100, 30)], name=["Dam A"])
    config = Config(sites={"file": path})
    readings, troubles = asyncio.Queue(), []
    task = asyncio.create_task(Reloader(config, None, config.sites.read()).run(readings.put, troubles.append))
    assert (await asyncio.wait_for(readings.get(), 60)).rules is None
    (new := tmp_path / "new").mkdir()
    save_places(new / name, [shapely.Point(100, 30)], name=["Dam B"])
    edited = name.replace(".shp", ".dbf") if name.endswith(".shp") else name
    (new / edited).replace(tmp_path / edited)
    assert [site.name for site in (await asyncio.wait_for(readings.get(), 60)).sites] == ["Dam B"]
    task.cancel()
    assert not any(troubles)


def test_a_row_that_is_left_out_is_logged_on_reloading(reloader, tmp_path, caplog):
    (tmp_path / "sites.csv").write_text(HEADER + PLANT + LINE + "Total\n")
    assert len(reloader.read(0).sites) == 2 and "line 4, 'Total', is no place and was left out" in caplog.text


def test_other_tables_are_left_alone_and_said_to_need_a_restart(reloader, tmp_path, caplog):
    (tmp_path / "room.toml").write_text('[shaking]\nmodel = "jma"\n[sites]\nfile = "sites.csv"\n')
    reading = reloader.read(0)
    assert (reading.config.shaking.model, reading.config.alarms.rule) == ("mmi", ())
    assert "restart for the changes to [shaking]" in caplog.text
