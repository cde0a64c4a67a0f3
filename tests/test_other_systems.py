"""The main path, seen only from outside, so that it can be tried with another system's Python.

QUAKESHADE_PYTHON gives the command, such as `wine python.exe`. By default it is the Python that runs the tests.

    PYTHONPATH=$PWD QUAKESHADE_PYTHON="wine windows/python.exe" .venv/bin/pytest tests/test_other_systems.py

For Wine, take conda-forge's `win-64` Python, and its wheels with
`pip install --target FOLDER --platform win_amd64 --only-binary=:all:`. Wine 8 needs that Python's own C runtime
(`WINEDLLOVERRIDES=ucrtbase=n,b`), and a `bcryptprimitives.dll` that forwards `ProcessPrng` to
`advapi32.SystemFunction036`.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest
from PIL import Image

from tests.promise.parts.receiver import Receiver
from tests.promise.parts.senders import Stream, Topic
from tests.support.command import wait_until
from tests.support.ground_motion import PAIR, shaken
from tests.support.live_stations import records_of
from tests.support.miniseed import station_xml
from tests.support.mosquitto import free_port
from tests.support.screen import Operator, x_server
from tests.support.web import ask, wenchuan

PYTHON = shlex.split(os.environ.get("QUAKESHADE_PYTHON", "")) or [sys.executable]
COMMAND = [*PYTHON, "-m", "monitor"]
PLACE = "汶川 Kahramanmaraş"
SITES = "name,longitude,latitude\n紫坪铺,103.574,31.035\nPlant,10.1,45.1\n"
SIREN = "import sys; open('siren.jsonl', 'ab').write(sys.stdin.buffer.read())"


@pytest.fixture
def folder(tmp_path):
    """Its name is in no one code page."""
    (path := tmp_path / "值班 odası").mkdir()
    return path


def run(folder, *arguments, command=COMMAND, **environment):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 300}
    done = subprocess.run([*command, *arguments], cwd=folder, env=os.environ | environment, **quiet)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


def configure(folder, feeds, more):
    (folder / "sites.csv").write_text(SITES, "utf-8")
    tables = "".join(f"[[feed]]\nname = '{one['name']}'\nsource = '{one['source']}'\n" for one in feeds)
    head = "store = {path = 'store.sqlite'}\nsites = {file = 'sites.csv'}\n[alarms]\nsound = false\n"
    (folder / "room.toml").write_text(head + tables + more, "utf-8-sig", newline="\r\n")


@contextmanager
def watching(folder, *arguments, **environment):
    """Run a watch, and at the end stop it with Ctrl-C."""
    with (log := folder / "log").open("w") as file:
        copier = subprocess.Popen("cat", stdin=subprocess.PIPE, stdout=file)  # Wine takes a pipe, but not a file.
    with copier.stdin as pipe:
        command, streams = [*COMMAND, *arguments, "--config", "room.toml"], {"stdout": pipe, "stderr": pipe}
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | environment, stdin=subprocess.DEVNULL, **streams
        )

    def sees(condition, what):
        def look():
            assert process.poll() is None, log.read_text()
            with suppress(OSError):
                return condition()

        return wait_until(look, what, 200)

    try:
        yield process, sees
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()
        copier.kill()
        copier.wait()
        print(log.read_text())


def is_closed(port):
    try:
        ask(port)
    except ConnectionError as error:
        return isinstance(error, ConnectionRefusedError)


def test_serve_takes_warnings_to_its_outputs_and_its_page_and_stops_at_ctrl_c(folder, mosquitto, seedlink_server):
    port, topic, seedlink = free_port(), Topic(mosquitto), seedlink_server()
    (folder / "stations.xml").write_text(station_xml(PAIR))
    python = run(folder, "-c", "import json, sys; print(json.dumps(sys.executable))", command=PYTHON)
    with Stream() as stream, Receiver() as hook:
        more = f"[[alarms.output]]\nurl = '{hook.url}'\n[[alarms.output]]\n"
        more += f"command = [{python.strip()}, '-c', {json.dumps(SIREN)}]\n[stations]\ninventory = 'stations.xml'\n"
        configure(folder, [topic.feed, stream.feed, {"name": "stations", "source": seedlink.url}], more)
        with watching(folder, "serve", "--web", str(port), "--publish", mosquitto.url("hub")) as (_, sees):

            def sounded(name):
                sees(lambda: any(one.sounds and name in one.alarm["id"] for one in hook.taken), f"{name} to sound")
                sees(lambda: name in (folder / "siren.jsonl").read_text("utf-8"), "the siren")

            sees(lambda: "broker: connected" in (folder / "log").read_text() and seedlink.streaming, "the feeds")
            topic.send(wenchuan(event_id="by-broker", place=PLACE))
            sounded("by-broker")
            stream.send(wenchuan(event_id="by-socket", longitude=104.6, latitude=32.0))
            sounded("by-socket")
            motions = {name: shaken(200, at_s=8, seconds=14, seed=at, lasting_s=6) for at, name in enumerate(PAIR)}
            seedlink.put(*records_of(motions, 14))
            sounded("event:stations")
            sees(lambda: "by-socket" in ask(port, "/api/v1/situation").text, "the page")
            report = ask(port, "/report")
            assert (report.status, "紫坪铺" in report.text) == (200, True)
    wait_until(lambda: is_closed(port), "the web process to end")
    stored = run(folder, "events", "--config", "room.toml")
    assert PLACE in stored and "by-socket" in stored


def test_live_shows_a_warning_takes_its_acknowledgement_and_stops_at_ctrl_c(folder, mosquitto):
    with Receiver() as hook, x_server() as display:
        configure(folder, [(topic := Topic(mosquitto)).feed], f"[[alarms.output]]\nurl = '{hook.url}'\n")
        with watching(folder, "live", "--size", "800x500", DISPLAY=display) as (process, sees):
            sees(lambda: "broker: connected" in (folder / "log").read_text(), "the feed")
            operator = Operator(display, process, folder / "log")
            topic.send(wenchuan(place=PLACE))
            operator.sees("LIVE", "Events so far: 1")

            def is_acknowledged():
                operator.press("a")  # On a slow machine there may be an alarm about that too.
                return any((one.alarm["kind"], one.what) == ("event", "acknowledged") for one in hook.taken)

            sees(is_acknowledged, "the acknowledgement")
            operator.press("F12")  # Under Wine, Xvfb's own picture of any pyglet window is black.
            [frame] = sees(lambda: [Image.open(one).convert("RGB") for one in folder.glob("*.png")], "the screenshot")
            assert frame.size == (800, 500) and len(frame.getcolors(800 * 500)) > 1000
        assert PLACE in run(folder, "events", "--config", "room.toml")


def test_an_earthquake_before_1970_is_imported_and_printed_in_any_code_page(folder):
    table = f"time,latitude,longitude,depth,mag,place\n1906-04-18T13:12:21Z,37.75,-122.55,12,7.9,{PLACE}\n"
    (folder / "目录.csv").write_text(table, "utf-8")
    run(folder, "import", "目录.csv", "--store", "库.sqlite")
    listed = run(folder, "events", "--store", "库.sqlite")
    assert "1906-04-18T13:12:21" in listed and PLACE in listed
    told = run(folder, "situation", "目录.csv", PYTHONIOENCODING="cp1252")
    assert "1906-04-18" in told and r"\u6c76\u5ddd" in told
