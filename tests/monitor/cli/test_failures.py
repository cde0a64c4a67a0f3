"""The commonest failures are one line each, in every command that can meet them."""

import os
import re
import subprocess

import pytest

from tests.support.command import NO_OPENGL, QUAKESHADE, quakeshade, wait_until
from tests.support.mosquitto import free_port
from tests.support.screen import x_server
from tests.support.stores import quake, saved

READERS = [
    "events",
    "import",
    "replay",
    "render -o a.png",
    "render -o a.mp4",
    "report -o a.html",
    "publish --to BROKER",
]


@pytest.fixture
def words(tmp_path, monkeypatch):
    """Splits a command line, to be run in a scratch folder with a catalogue in it. BROKER is a port that is closed."""
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "one.jsonl", quake("net:a"))
    return lambda line: line.replace("BROKER", f"mqtt://127.0.0.1:{free_port()}/quakes").split()


def assert_one_line(status, output, errors, cause):
    assert (status, output, errors.count("\n")) == (1, "", 1), errors
    assert errors.startswith("quakeshade: ")
    assert cause in errors
    assert "; " in errors, "it gives no way out"


@pytest.mark.parametrize("command", READERS)
@pytest.mark.parametrize("content", [None, b"Dear colleague,\nthe list is attached.\n"])
def test_a_missing_or_unreadable_catalogue(cli, words, tmp_path, command, content):
    if content:
        (tmp_path / "list.csv").write_bytes(content)
    assert_one_line(*cli(*words(command), "list.csv"), "list.csv: ")


@pytest.mark.parametrize(
    "command", ["demo", "replay", "live", "serve", "events", "render -o a.png", "import one.jsonl"]
)
def test_a_missing_configuration(cli, words, command):
    assert_one_line(*cli(*words(command), "--config", "room.toml"), "room.toml: ")


@pytest.fixture(scope="module")
def display():
    with x_server() as name:
        yield name


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("replay one.jsonl --layer none.shp", "none.shp: "),
        ("live --feed BROKER --dem none.tif", "none.tif: "),
        ("replay a.toml", "a.toml: "),
    ],
)
def test_a_bad_file_closes_the_window(words, tmp_path, display, command, cause):
    (tmp_path / "a.toml").write_text("[display]\n")
    done = quakeshade(*words(command), env=os.environ | {"DISPLAY": display})
    errors = "".join(
        line for line in done.stderr.splitlines(True) if "(retrying)" not in line and "no sound" not in line
    )
    assert_one_line(done.returncode, done.stdout, errors, cause)


@pytest.mark.parametrize(
    ("command", "windowed"),
    [("render --bare -o a.png", False), ("replay one.jsonl", False), ("demo", True), ("live --feed BROKER", True)],
)
def test_a_machine_without_opengl(words, display, command, windowed):
    done = quakeshade(*words(command), env=os.environ | NO_OPENGL | ({"DISPLAY": display} if windowed else {}))
    # The watch starts beside the window, and may have found by then that it has no broker and no loudspeaker.
    others = r"libGL error|quakeshade: mqtt://.*refused.*retrying|quakeshade: sound: no device"
    ours = re.sub(rf"(?m)^({others}).*\n", "", done.stderr)
    assert_one_line(done.returncode, done.stdout, ours, "OpenGL 3.3 is not available")


@pytest.mark.parametrize("library", ["libEGL.so.1", "libX11.so.6"])
def test_a_server_with_no_graphics_libraries(words, tmp_path, library):
    for name in (library, library[:-2]):
        (tmp_path / name).touch()
    done = quakeshade(*words("render --bare -o a.png"), env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    assert_one_line(done.returncode, done.stdout, done.stderr, "apt-get install")


def test_an_unreachable_broker_stops_a_publisher(cli, words):
    assert_one_line(*cli(*words("publish one.jsonl --to BROKER")), "connection refused")


@pytest.mark.parametrize("command", ["serve", "live"])
def test_an_unreachable_broker_is_told_once_and_the_watch_goes_on(words, tmp_path, display, command):
    arguments, log = words(f"{command} --feed BROKER"), tmp_path / "log"
    with log.open("w") as file:
        process = subprocess.Popen([*QUAKESHADE, *arguments], stderr=file, env=os.environ | {"DISPLAY": display})
    try:
        wait_until(lambda: "(retrying)" in log.read_text() or process.poll() is not None, "the complaint")
        assert process.poll() is None, log.read_text()
    finally:
        process.terminate()
        process.wait()
    [line] = [line for line in log.read_text().splitlines() if "refused" in line and "ALARM" not in line]
    assert f"{arguments[-1]}: connection refused; check" in line
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize("command", ["report -o none/a.html", "stats -o none/a.png", "render -o none/a.mp4"])
def test_a_missing_folder_is_found_before_any_catalogue_is_read(cli, words, command):
    assert_one_line(*cli(*words(command), "none.csv"), "there is no folder none")


def test_the_list_of_commands_cuts_no_summary_short(cli):
    _, output, _ = cli("--help")
    assert "..." not in output.partition("Commands:")[2]
