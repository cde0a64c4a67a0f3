import asyncio
import os
import socket

import shapely

from feeds.formats.native import encode
from monitor.cli import checks
from monitor.config.feed import FeedSection
from tests.support.command import quakeshade
from tests.support.layers import feature, geojson
from tests.support.mosquitto import free_port
from tests.support.screen import x_server
from tests.support.stores import quake, receive


def findings(done):
    return [(line[:8].strip(), line[9:23].strip(), line[24:]) for line in done.stdout.splitlines()]


def test_a_sound_room_passes_and_nothing_is_changed(tmp_path, log, store_path, mosquitto, web_server):
    receive(log, quake("net:a"))
    server = web_server(lambda request: (200, encode(quake("net:b"))))
    geojson(tmp_path / "belts.geojson", feature(shapely.box(0, 0, 1, 1)))
    (config := tmp_path / "room.toml").write_text(f"""
        store.path = '{store_path}'
        feed = [{{ source = '{mosquitto.url("quakes")}' }}]
        layer = [{{ file = 'belts.geojson' }}]
        terrain.exaggeration = 2
        hub.publish = '{mosquitto.url("quakes")}'
        sites.places = [{{ name = 'Dam', longitude = 38, latitude = 37 }}]
        alarms = {{ sound = false, output = [{{ url = '{server.url}/siren' }}] }}
    """)
    with x_server() as display:
        done = quakeshade("doctor", "--config", config, "--feed", server.url, env=os.environ | {"DISPLAY": display})
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    passed = [subject for verdict, subject, _ in findings(done) if verdict == "ok" and subject != "OpenGL"]
    assert (
        ", ".join(passed) == "configuration, layer, terrain, sites, alarm output, hub, sound, voice, store, feed, feed"
    )
    assert "drapes a test shape correctly" in done.stdout
    assert "no display" not in done.stdout
    assert (log.last_seq, [request.path for request in server.requests]) == (1, ["/"])
    mosquitto.stop()
    assert b"quakes" not in (mosquitto.folder / "mosquitto.db").read_bytes()


def test_each_fault_is_named_and_hides_no_other(tmp_path, web_server):
    server, port = web_server(lambda request: (200, b"<html>Log in</html>")), free_port()
    (tmp_path / "notes.txt").write_text("These are not the events. " * 20)
    (config := tmp_path / "room.toml").write_text(f"""
        store.path = 'notes.txt'
        feed = [
            {{ source = 'usgss' }}, {{ source = 'mqtt://me:hunter2@127.0.0.1:{port}' }}, {{ source = '{server.url}' }}
        ]
        layer = [{{ file = 'none.shp' }}]
        terrain.dem = ['none.tif']
        sites.file = 'none.csv'
        hub.publish = 'mqtt://127.0.0.1:{port}/out'
        alarms.output = [{{ url = 'siren' }}]
    """)
    done = quakeshade("doctor", "--config", config, env=os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": os.devnull})
    causes = ["none.shp", "none.tif", "none.csv", "no such output", "/out: connection refused", "OpenGL 3.3"]
    causes += ["not a Quakeshade store", "no such feed", "connection refused", "cannot be read"]
    failures = [text for verdict, _, text in findings(done) if verdict == "FAILED"]
    assert [cause for cause, text in zip(causes, failures, strict=True) if cause not in text] == []
    assert (done.returncode, done.stderr) == (1, "quakeshade: 10 of 13 checks failed\n")
    assert "hunter2" not in done.stdout


def test_every_mistake_in_the_file_is_listed_and_the_machine_is_still_checked(tmp_path):
    (config := tmp_path / "room.toml").write_text("terrain.sea = 1\ndisplay.scael = 2")
    done = quakeshade("doctor", "--config", config)
    assert done.returncode == 1
    assert [subject for _, subject, _ in findings(done)] == [
        "configuration",
        "configuration",
        "OpenGL",
        "sound",
        "voice",
    ]
    assert "display.scael: no such key; did you mean scale?" in done.stdout
    assert "terrain.sea: expected" in done.stdout


def test_a_damaged_store_fails_and_a_missing_one_is_not_made(tmp_path, log, store_path):
    receive(log, *(quake(f"net:{number}", 600 * number) for number in range(500)))
    log.database.all("VACUUM INTO ?", str(damaged := tmp_path / "damaged.sqlite"))
    damaged.write_bytes(damaged.read_bytes()[:-20_000] + b"\xff" * 20_000)
    assert "restore it from a backup" in checks._try("store", checks._store, damaged).text
    assert "does not exist yet" in checks._store(tmp_path / "new/store.sqlite")[1]
    assert not (tmp_path / "new").exists()


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(checks, "FEED_PATIENCE_S", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        feed = FeedSection(source=f"ws://127.0.0.1:{mute.getsockname()[1]}").open(None)
        verdict, _, text = asyncio.run(checks._reach(feed))
    assert (verdict, "no answer in 0.3 s" in text) == ("FAILED", True)


def test_offline_it_tries_no_feed_station_service_or_hub(tmp_path, cli, connections):
    (config := tmp_path / "room.toml").write_text(f"""
        feed = [{{ source = 'http://127.0.0.1:{(port := free_port())}' }}, {{ source = 'seedlink://127.0.0.1:{port}' }}]
        stations.inventory = ['http://127.0.0.1:{port}']
        hub.publish = 'mqtt://127.0.0.1:{port}/out'
    """)
    status, output, _ = cli("doctor", "--config", config, "--offline")
    assert (status, connections) == (0, []) and "no feed or hub was tried" in output
