import json
import os
import signal
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from monitor.alarms.journal import Journal
from monitor.alarms.outputs.tones import samples
from monitor.store.evidence_log import EvidenceLog
from monitor.store.log import Log
from tests.support.command import wait_until
from tests.support.evidence import survey_file
from tests.support.forked import run_forked
from tests.support.stores import T0, events_in, name_of, publish, quake, receive, saved

CONFIG = """
[store]
path = "store.sqlite"
[display]
operator = "night shift"
[map]
built_in = []
[sites]
places = [{ name = "Plant", longitude = 100.3, latitude = 30.2 }]
"""
MAP = np.s_[60:570, 345:965]
CARD = np.s_[44:200, 10:312]


def count(picture, colour):
    return int((np.abs(picture.astype(int) - list(bytes.fromhex(colour))) <= 3).all(axis=-1).sum())


def remembered():
    path = Path(os.environ["XDG_STATE_HOME"], "quakeshade", "display.json")
    return json.loads(path.read_text()) if path.exists() else {}


def test_a_watch_with_an_alarm_a_rewind_an_interruption_and_a_drill(tmp_path, open_window, mosquitto):
    (tmp_path / "night.toml").write_text(CONFIG)
    operator = open_window("live", "--config", "night.toml", "--feed", mosquitto.url("quakes"))

    def logged():
        with Log(tmp_path / "store.sqlite") as log:
            return [(change.what, change.who) for change in Journal(log).recall() if change.who]

    def warning(name, **fields):
        return quake(name, time.time() - T0 - 5, warning=True, serial=1, **fields)

    operator.sees("LIVE", "Events so far: 0", "0 unacknowledged")
    wait_until(lambda: ": connected" in operator.log.read_text(), "the feed")
    small = [quake(f"net:{n}", time.time() - T0 - 3000 + 100 * n, 300 + 40 * n, magnitude=2.5) for n in range(3)]
    published = run_forked(
        "publish", saved(tmp_path / "small.jsonl", *small), "--to", mosquitto.url("quakes"), "--speed", "max"
    )
    assert published.returncode == 0, published.stderr
    operator.sees("LIVE", "Events so far: 3", "0 unacknowledged")
    assert not count(operator.picture()[CARD], "ffc800")

    first = warning("eew:first", magnitude=7.0)
    publish(mosquitto, [first])
    operator.sees("Events so far: 4", "1 unacknowledged")
    wait_until(lambda: count(operator.picture()[CARD], "ffc800") > 3000, "a card that says VII")
    operator.press("a")
    operator.sees("LIVE", "0 unacknowledged")
    assert logged() == [("acknowledged", "night shift")]

    operator.press("r")
    operator.sees("REPLAY", "Events so far: 0")
    publish(mosquitto, [quake("net:9", time.time() - T0 - 60, 900, magnitude=2.0)])
    publish(mosquitto, [replace(warning("eew:second", magnitude=7.2), longitude=102.0)])
    operator.sees("LIVE", "Events so far: 6", "1 unacknowledged")
    operator.press("a")
    operator.sees("0 unacknowledged")

    operator.press("d", "Return", "Return")
    operator.sees("DRILL")
    wait_until(lambda: count(operator.picture()[MAP[0], 320:334], "c792ff") > 1000, "the drill's border")
    operator.sees("DRILL", "Events so far: 1", "1 unacknowledged")
    operator.press("a")
    operator.sees("DRILL", "0 unacknowledged")
    operator.press("F12")
    [screenshot] = wait_until(lambda: list(tmp_path.glob("quakeshade-drill-*.png")), "the screenshot")
    operator.press("d")
    operator.sees("LIVE", "Events so far: 6")
    assert count(np.asarray(Image.open(screenshot)), "c792ff") > 5000
    operator.press("Escape", "s")
    operator.type("a swarm, as expected")
    operator.press("Return")
    wait_until(lambda: len(logged()) == 3, "the shelf")

    assert "failed" not in operator.quit()
    assert logged() == [("acknowledged", "night shift")] * 2 + [("shelved", "night shift")]
    with Log(tmp_path / "store.sqlite") as log:
        assert [change.shelf.reason for change in Journal(log).recall() if hasattr(change, "shelf")] == [
            "a swarm, as expected"
        ]
        names = {name_of(event.preferred) for event in events_in(log)}
    assert names == {"net:0", "net:1", "net:2", "net:9", "eew:first", "eew:second"}


def test_an_a_that_is_held_down_does_not_acknowledge_what_comes_later(tmp_path, open_window, mosquitto):
    (tmp_path / "night.toml").write_text(CONFIG)
    operator = open_window("live", "--config", "night.toml", "--feed", mosquitto.url("quakes"), "--size", "640x400")
    wait_until(lambda: ": connected" in operator.log.read_text(), "the feed")
    operator.press("g")
    operator.do("keydown", "a")
    operator.sees("实时")
    publish(mosquitto, [quake("eew:a", time.time() - T0 - 5, warning=True, serial=1, magnitude=7.0)])
    operator.sees("1 条未确认")
    operator.do("sleep", 1.5, "keyup", "a", "key", "g")
    operator.sees("LIVE", "1 unacknowledged")
    operator.press(*["Left", "Prior", "Right", "Next"] * 15, "a")
    operator.sees("0 unacknowledged")


def test_the_window_rings_while_the_ingest_process_hangs(tmp_path, open_window, mosquitto, monkeypatch):
    os.mkfifo(pipe := tmp_path / "sound")
    (tmp_path / "alsa.conf").write_text(f'pcm.default {{ type file slave.pcm {{ type null }} file "{pipe}" }}')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    loudspeaker, heard = os.open(pipe, os.O_RDWR | os.O_NONBLOCK), bytearray()

    def listen():
        with suppress(BlockingIOError):
            heard.extend(os.read(loudspeaker, 1 << 16))
        return heard

    def has_device_open():
        listen()
        with suppress(OSError):
            return any(file.readlink() == pipe for file in Path(f"/proc/{window}/fd").iterdir())
        return True

    operator = open_window("live", "--store", "store.sqlite", "--feed", mosquitto.url("quakes"), "--size", "640x400")
    wait_until(lambda: [listen()] and ": connected" in operator.log.read_text(), "the feed")
    window = operator.process.pid
    children = Path(f"/proc/{window}/task/{window}/children").read_text().split()
    ingest = next(int(child) for child in children if b"spawn_main" in Path(f"/proc/{child}/cmdline").read_bytes())
    assert not has_device_open()
    os.kill(ingest, signal.SIGSTOP)
    try:
        wait_until(lambda: listen().count(samples("outage")[:20_000]) >= 2, "the outage tone, twice")
        operator.sees("LIVE", "STALLED")
        operator.press("a")
        wait_until(lambda: not has_device_open(), "silence")
    finally:
        os.kill(ingest, signal.SIGCONT)
    wait_until(lambda: [listen()] and "STALLED" not in operator.title, "the ingest process")
    os.close(loudspeaker)


def test_the_mouse_moves_the_camera_and_a_restart_finds_the_screen_as_it_was_left(tmp_path, open_window, mosquitto):
    (tmp_path / "plain.toml").write_text("map.built_in = []")
    command = "live", "--config", "plain.toml", "--store", "store.sqlite", "--feed", mosquitto.url("quakes")
    operator = open_window(*command, "--camera", "100,30,400")
    operator.sees("LIVE")
    operator.drag((650, 330), (550, 330))
    operator.drag((650, 330), (650, 230), button=3)
    operator.do("mousemove", 800, 351, "click", "--repeat", 2, 4)
    operator.press("c", "g")
    operator.sees("实时")
    operator.quit()
    left = remembered()
    longitude, latitude, range_m, heading_deg, pitch_deg = left["view"]
    # A hundred of the map's 960 pixels, which span 60 degrees, are 48 km at a range of 400 km.
    assert (round(longitude, 1), round(latitude, 1), round(heading_deg) % 360) == (100.5, 30.0, 0)
    assert round(range_m / 400e3, 1) == 0.6
    assert -67 < pitch_deg < -63

    operator = open_window(*command)
    operator.sees("实时")
    operator.quit()
    assert remembered() == left
    open_window(*command, "--language", "en").sees("LIVE")


def test_the_demo_pauses_steps_and_runs_to_its_end(tmp_path, open_window):
    (tmp_path / "plain.toml").write_text("map.built_in = []")
    operator = open_window("demo", "--config", "plain.toml", "--size", "640x400")
    operator.sees("REPLAY", "Events so far: 1")
    operator.press("space")
    operator.sees("Paused")
    operator.press("End")
    operator.sees("Paused", "Events so far: 469")
    operator.press("comma", "comma")
    operator.sees("Paused", "Events so far: 468")
    operator.press("Home")
    operator.sees("Paused", "Events so far: 0")
    operator.press(*["plus"] * 14, "space")
    operator.sees("Paused", "Events so far: 469")
    assert "failed" not in operator.quit()


def test_a_dropped_file_and_a_typed_field_report_are_logged(tmp_path, open_window, mosquitto, log):
    (tmp_path / "night.toml").write_text(CONFIG)
    receive(log, quake("us:main", time.time() - T0 - 900, magnitude=7.0), at=time.time() - 800)
    operator = open_window("live", "--config", "night.toml", "--feed", mosquitto.url("quakes"), "--size", "640x400")
    operator.sees("LIVE", "1 unacknowledged")

    def logged():
        return [(step.source, step.who) for _, step in EvidenceLog(log).whole()]

    operator.press("F9", *"plant", "Return", *"vii", "Return")
    wait_until(logged, "the field report")
    survey = survey_file(tmp_path / "调查 1.csv")
    assert not operator.drop(survey, types=("text/plain",))
    assert operator.drop(survey)
    assert operator.drop(survey_file(tmp_path / "b.csv"), types=("a", "b", "c", "text/uri-list"))
    wait_until(lambda: len(logged()) == 3, "the files")
    assert logged() == [(source, "night shift") for source in ("Plant", "调查 1.csv", "b.csv")]
    assert "failed" not in operator.quit()
