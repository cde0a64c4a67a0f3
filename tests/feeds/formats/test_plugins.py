"""Formats from other packages, each installed as a real distribution on a temporary path."""

import sys

import pytest

from feeds.errors import QuakeshadeError
from feeds.formats import plugins
from tests.support.messages import JMA_WARNING, MESSAGES, only
from tests.support.watching import message

SOUND = """
from feeds.report import Report

def recognises(head):
    return "QUAKE" in head

def read(content, catalog):
    name, latitude = content.decode().strip('{}":1').split()[1:]
    yield Report(catalog=catalog, event_id=name, origin_time=1.7e9, latitude=float(latitude), longitude=37.0)
"""
BROKEN = {
    "cannot be imported": "import no_such_module_anywhere",
    "exits": "import sys\ndef recognises(head): sys.exit(3)",
    "raises": "def recognises(head): return True\ndef read(content, catalog): raise KeyError('x')",
    "gives no reports": "def recognises(head): return True\ndef read(content, catalog): return [1]",
    "hangs": "import threading\nRELEASE = threading.Event()\ndef recognises(head): RELEASE.wait(60)",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def add(name, code):
        (tmp_path / f"plugin_{name}.py").write_text(code)
        (info := tmp_path / f"plugin_{name}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: plugin_{name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[quakeshade.formats]\n{name} = plugin_{name}\n")
        modules.append(f"plugin_{name}")
        monkeypatch.syspath_prepend(tmp_path)
        plugins.installed.cache_clear()

    yield add
    for name in modules:
        if release := getattr(sys.modules.pop(name, None), "RELEASE", None):
            release.set()
    plugins.installed.cache_clear()


@pytest.mark.parametrize("text", ["QUAKE a1 38.5", '{"QUAKE a1 38.5":1}'])
def test_a_plugin_reads_messages_and_files_that_we_cannot(install, read_saved, text):
    install("ours", SOUND)
    report = only(text)
    assert (report.catalog, report.event_id, report.latitude) == ("feed", "a1", 38.5)
    assert read_saved(text, "feed") == [report]


def test_what_it_gives_is_checked(install):
    install("ours", SOUND)
    assert "latitude" in only("QUAKE a1 138.5").reason


def test_it_is_not_even_loaded_for_what_we_read_ourselves(install):
    install("ours", SOUND)
    assert only(JMA_WARNING).warning and only(MESSAGES["ShakeAlert"]).warning
    assert "plugin_ours" not in sys.modules


def test_it_can_be_named(install, tmp_path, cli):
    install("ours", SOUND)
    (tmp_path / "saved").write_text("OTHER a7 38.5")
    assert "a7,2023-11-14T22:13:20" in cli("events", tmp_path / "saved", "--read-as", "ours", "--format", "csv")[1]
    with pytest.raises(QuakeshadeError, match="no format plug-in is named"):
        only("QUAKE a1 38.5", read_as="theirs")


def test_a_failure_on_a_warning_counts_as_an_unreadable_warning(install):
    install("ours", SOUND + "WARNINGS = True")
    assert only("QUAKE cut").warning


@pytest.mark.parametrize("fault", BROKEN)
async def test_a_broken_plugin_stops_neither_the_feed_nor_another_plugin(
    install, socket_server, watching, monkeypatch, caplog, fault
):
    install("broken", BROKEN[fault])
    install("ours", SOUND)
    if fault == "hangs":
        monkeypatch.setattr(plugins, "PATIENCE_S", 2)
    server = await socket_server("/")
    watcher = watching(server.url)
    await watcher.becomes("up")
    await server.send("QUAKE a1 38.5", "QUAKE a2 38.5", message(3).decode())
    await watcher.has(3)
    assert (watcher.ids, watcher.health.state) == (["a1", "a2", "3"], "up")
    assert caplog.text.count("the format plug-in broken failed") == 1
