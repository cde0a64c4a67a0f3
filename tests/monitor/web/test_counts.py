import asyncio
import gc
import threading
import weakref
from dataclasses import replace

import pytest

from monitor.shaking import forecast
from monitor.shaking.consequences import Consequences
from monitor.situation.document import document
from monitor.web import counts
from monitor.web.board import Edition
from tests.support.situations import Night, sites, warning
from tests.support.watching import until

FIRST, SECOND = warning("first", 0, 0, 5.5), warning("second", 590, 400, 5.5)


class Page:
    """Its events come with no consequences, like those of a display that are not in front."""

    def __init__(self, monkeypatch):
        self.night, self.counts = Night(sites=sites(Near=10, Far=410)), counts.Counts(lambda: self.edition)
        self.sites, self.counted, self.let_go, self.error = self.night.config.sites.read(), [], threading.Event(), None
        self.let_go.set()
        page = self

        class Held(Consequences):
            def work_out(self):
                page.counted.append(self.impact.report.event_id)
                assert page.let_go.wait(60)
                if page.error:
                    raise page.error

        monkeypatch.setattr(counts, "Consequences", Held)
        self.night.receive(FIRST, 3)
        self.show(600)

    def show(self, seconds):
        """Every impact is a new one, as after the timeline has forgotten."""
        self.night.assessor.use_sites(self.sites)
        situation = self.night.at(seconds)
        events = tuple(replace(one, consequences=None) for one in situation.events)
        self.edition = Edition(replace(situation, events=events), {}, "live", 0, self.night.config, self.sites)

    async def ask(self):
        return {one["id"]: one["counted"] for one in document(await self.counts.situation())["events"]}


@pytest.fixture
def page(monkeypatch):
    yield (page := Page(monkeypatch))
    page.let_go.set()


async def test_a_request_waits_for_the_counts_until_a_warning_comes(page):
    page.let_go.clear()
    asking = asyncio.create_task(page.ask())
    await until(lambda: page.counted)
    assert not asking.done()
    page.night.receive(SECOND, 601)
    page.show(601)
    assert await asking == {"second": False, "first": False}
    page.let_go.set()
    page.show(900)
    assert await page.ask() == {"second": True, "first": True}
    assert page.counted == ["first", "second"]


async def test_an_event_is_counted_again_only_for_a_revision_or_other_sites(page):
    assert await page.ask() == {"first": True}
    page.show(601)
    assert document(await page.counts.situation()) == document(page.night.at(601))
    assert len(page.counted) == 1
    page.night.receive(replace(FIRST, serial=2, magnitude=5.4), 602)
    page.show(900)
    assert document(await page.counts.situation()) == document(page.night.at(900))
    page.sites = page.sites[:1]
    page.show(901)
    await page.ask()
    assert len(page.counted) == 3


async def test_a_count_that_fails_is_marked_and_tried_again(page, caplog):
    page.error = OSError("the grid has gone")
    assert await page.ask() == {"first": False}
    assert "the grid has gone" in caplog.text
    page.error = None
    assert await page.ask() == {"first": True}


def test_what_has_been_counted_does_not_hold_its_map():
    night = Night()
    night.receive(FIRST, 3)
    counted = night.at(10).events[0].consequences
    counted.work_out()
    shaking = weakref.ref(counted.mmi_map)
    forecast._map.cache_clear()
    gc.collect()
    assert counted.level and not shaking()
