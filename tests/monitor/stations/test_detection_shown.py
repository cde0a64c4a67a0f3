"""Our own detection as its users meet it: asked for, labelled, and with "at least" above magnitude 6."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

from feeds.report import OWN_AGENCY
from monitor.alarms.rules import Rules
from monitor.config import Config
from monitor.ingest.history import history
from monitor.ingest.messages import Replay
from monitor.report.wording import stated_size
from monitor.shaking.tsunami import tsunami_potential
from monitor.store.event import Change
from monitor.ui import words
from tests.support.earthquakes import GAIN, START, Records, Source
from tests.support.miniseed import channel_xml, records, station_xml
from tests.support.stores import quake

LARGE = Source(30.1, 40.1, 6.6)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("records"), Records(12, 100, seconds=45).shake(LARGE)
    counts = zip(made.channels, np.round(made.traces * GAIN / 100), strict=True)
    (folder / "a.mseed").write_bytes(b"".join(b"".join(records(one.station, "HNZ", START, its)) for one, its in counts))
    places = {one.station: (one.longitude, one.latitude) for one in made.channels}
    (folder / "a.xml").write_text(station_xml(places, channel_xml("HNZ", GAIN)))
    return "stations", folder / "a.mseed", "--inventory", folder / "a.xml"


def test_the_command_detects_only_when_asked(cli, files):
    without, asked = (json.loads(cli(*files, *more, "--format", "json").stdout) for more in ([], ["--detect"]))
    origins = [one for one in asked["alerts"] if one["kind"] == "origin"]
    assert [one for one in asked["alerts"] if one["kind"] == "shaking"] == without["alerts"]
    assert [one["time"] for one in asked["alerts"]] == sorted(one["time"] for one in asked["alerts"])
    assert len({one["event"] for one in origins}) == 1
    last = origins[-1]
    assert (last["longitude"], last["latitude"]) == pytest.approx((30.1, 40.1), abs=0.05)
    assert last["magnitude"] == pytest.approx(6.6, abs=0.3) and last["at_least"]


def test_the_table_says_whose_it_is(cli, files):
    assert "Our own detection: at least M6." in cli(*files, "--detect").stdout


@pytest.mark.parametrize(
    ("agency", "magnitude", "alarm", "written", "column"),
    [
        (OWN_AGENCY, 6.4, "at least M6.4 Litang (Our own detection)", "at least M 6.4", "≥6.4"),
        (OWN_AGENCY, 6.0, "M6.0 Litang (Our own detection)", "M 6.0", "6.0"),
        ("CENC", 6.4, "M6.4 Litang (CENC)", "M 6.4", "6.4"),
    ],
)
def test_only_our_own_magnitude_above_6_is_a_lower_bound(agency, magnitude, alarm, written, column):
    report = replace(quake("a:x", magnitude=magnitude, warning=True, place="Litang"), agency=agency)
    assert Rules(Config(), []).assess(report).text.startswith(alarm)
    assert (stated_size(report), words.magnitude(report)) == (written, column)
    assert words.listed_place(report) == ("[ours] Litang" if agency == OWN_AGENCY else "Litang")


def test_a_lower_bound_at_sea_does_not_rule_out_a_tsunami():
    offshore = replace(quake("a:x", magnitude=6.3), longitude=142.4, latitude=38.3)
    assert not tsunami_potential(offshore, None).possible
    assert tsunami_potential(replace(offshore, agency=OWN_AGENCY), None).possible
    assert not tsunami_potential(replace(offshore, agency=OWN_AGENCY, longitude=90), None).possible


@pytest.mark.parametrize("detect", [False, True])
def test_a_replay_detects_if_the_room_asks(files, detect):
    job = Replay(Config(stations={"detect": detect}), files[1:2], waveforms=files[1:2], inventory=files[3:])
    events = [one.event for one in history(job) if isinstance(one, Change) and one.event]
    assert any(report.is_own for event in events for report in event.solutions) == detect


def test_a_live_watch_sounds_for_our_own_detection(seedlink_server, watch_stations, tmp_path):
    made, server = Records(8, 50, seconds=20).shake(Source(30, 40, 6.8, after_s=7)), seedlink_server()
    places = {one.station: (one.longitude, one.latitude) for one in made.channels}
    (inventory := tmp_path / "eight.xml").write_text(station_xml(places, channel_xml("HNZ", GAIN)))
    watch = watch_stations(server.url, site=(31, 40), inventory=str(inventory), detect=True)
    watch.until(lambda: server.streaming and watch.summary)
    start = time.time() - 12
    for packet, _, _ in made.packets():
        server.put(*records(packet.station, "HNZ", packet.start - START + start, packet.samples))
    watch.until(lambda: any("(Our own detection)" in alarm.text for alarm in watch.alarms.values()))
    assert watch.sounded and not any(name.startswith("fault") for name in watch.sounded)
