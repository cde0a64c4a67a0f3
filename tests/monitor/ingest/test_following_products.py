"""A real ingest process with the `usgs` preset, against a loopback server."""

import threading
import time

import pytest

from feeds.delivery import Health
from monitor.config import Config
from monitor.ingest.messages import Watch
from monitor.ingest.products import MOST_FOLLOWED
from monitor.store.attachments import Remove
from monitor.store.event import Change
from monitor.store.evidence_log import EvidenceLog
from tests.support.agencies import Quake
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.shaking import fault, rupture_json
from tests.support.stores import Display
from tests.support.usgs import FELT_1KM, RUPTURE, STATIONS, UsgsSite, channel, collection, felt_box, instrument

FAULT = rupture_json(fault([(36.5, 36.5), (38.0, 38.0)]))
SHAKEMAP = {RUPTURE: FAULT, STATIONS: collection(instrument("A", channel("HNE", 10.0, 20.0)))}


@pytest.fixture
def watch_of(store_path):
    def job(server, **tables):
        feed = {"source": "usgs", "address": server.url, "interval_s": 0.1}
        return ForkedIngest(Watch(Config(store={"path": store_path}, feed=[feed], **tables), history_s=3600))

    return job


def holding(display, *pieces):
    """Wait for a change after which an earthquake has just these."""
    while True:
        event = display.next(Change).event
        if {one.id for one in event.evidence} == {f"usgs:{name}" for name in pieces}:
            return event


def details(server):
    return [one.path.rpartition("/")[2].removesuffix(".geojson") for one in server.requests if "/detail/" in one.path]


def test_products_are_followed_through_revisions_a_removal_and_a_restart(web_server, watch_of, log):
    site = UsgsSite(Quake("us1", time.time() - 600, magnitude=7.8))
    site.publish("us1", "shakemap", SHAKEMAP)
    with watch_of(server := web_server(site)) as process:
        display = Display(process)
        event = holding(display, "rupture", "stations")
        assert [(one.who, one.source) for one in event.evidence] == [
            ("usgs", "USGS ShakeMap rupture"),
            ("usgs", "USGS ShakeMap stations"),
        ]
        site.publish("us1", "shakemap", SHAKEMAP | {RUPTURE: rupture_json()})
        holding(display, "stations")
        site.publish("us1", "shakemap", SHAKEMAP)
        holding(display, "rupture", "stations")
        process.send(Remove(event.preferred, "usgs:stations", "ana"))
        holding(display, "rupture")
        wait_until(lambda: EvidenceLog(log).last_number == 5, "the evidence to be logged")

    site.publish("us1", "dyfi", {FELT_1KM: collection(felt_box(6.0))})
    with watch_of(server) as process:
        holding(Display(process), "rupture", "felt")
    assert [(step.kind, step.id) for _, step in EvidenceLog(log).whole()][2:] == [
        ("withdrawn", "usgs:rupture"),
        ("fetched", "usgs:rupture"),
        ("removed", "usgs:stations"),
        ("fetched", "usgs:felt"),
    ]


def test_only_so_many_young_earthquakes_that_are_large_or_alarmed_are_followed(web_server, watch_of):
    now = time.time()
    large = [Quake(f"large{n}", now - 600 - n, -40, 10 * n - 170, 5.5 + n / 100) for n in range(MOST_FOLLOWED + 1)]
    others = [
        Quake("alarmed", now - 100, magnitude=4.9),
        Quake("small", now - 100, longitude=100, magnitude=5.4),
        Quake("old", now - 8 * 86400, longitude=120, magnitude=8.0),
        Quake("deleted", now - 100, longitude=140, magnitude=8.0, deleted=True),
    ]
    rule = {"name": "near", "priority": "low", "magnitude": 4.0, "bounds": [36, 36, 38, 38]}
    with watch_of(server := web_server(UsgsSite(*large, *others)), alarms={"rule": [rule]}):
        wait_until(lambda: details(server).count("alarmed") >= 3, "some rounds of polls")
        server.requests.clear()
        wait_until(lambda: details(server).count("alarmed") >= 4, "some more")
    assert set(details(server)) == {"alarmed", *(quake.id for quake in large[2:])}


def test_products_that_hang_or_fail_hold_no_report_up_and_the_feed_says_so(web_server, watch_of):
    site, asked, release = (
        UsgsSite(Quake("us1", time.time() - 600, magnitude=7.8)),
        threading.Event(),
        threading.Event(),
    )

    def hang():
        asked.set()
        release.wait(90)
        return 503, b"", {"Retry-After": "1"}

    site.publish("us1", "shakemap", SHAKEMAP)
    site.faults[RUPTURE] = hang
    with watch_of(web_server(site)) as process:
        display = Display(process)
        assert asked.wait(90)
        site.service.quakes.append(Quake("us2", time.time() - 10, longitude=100))
        while display.next(Change).event.preferred.event_id != "us2":
            pass
        release.set()
        while not (health := display.next(Health)).fault:
            pass
        assert health.state == "up"
        assert health.fault.startswith("products of us1: the server answered 503")
        site.faults.clear()
        while display.next(Health).fault:
            pass
    assert {one.state for one in display.seen(Health)} == {"connecting", "up"}
