"""No agency's solution hides another's, and no mainshock hides shaking that is on its way."""

import time
from dataclasses import replace

import pytest

from tests.promise.parts.sites import revised
from tests.support.forked import run_forked

ONCE = [("raised", "critical")]

SMALL_NEIGHBOURS = {
    "an entry 10 s earlier and 60 km away": lambda site: site.entry(ago_s=13, north_km=79, magnitude=3.0),
    "a reviewed entry at the same spot": lambda site: site.entry(magnitude=3.0, reviewed=True),
    "a warning from a fast clock": lambda site: site.warning("other", magnitude=3.5, updated_time=time.time() + 600),
    "a warning with a higher serial": lambda site: site.warning("other", magnitude=3.5, serial=9, final=True),
}


@pytest.mark.parametrize("order", ["small first", "small last"])
@pytest.mark.parametrize("neighbour", SMALL_NEIGHBOURS)
def test_a_small_solution_neither_hides_nor_rewrites_a_large_warning(watch, neighbour, order):
    site = watch.site()
    large, small = site.warning(), SMALL_NEIGHBOURS[neighbour](site)
    if "fast clock" in neighbour:
        large = replace(large, updated_time=large.origin_time + 2)
    watch.send(*((small, large) if order == "small first" else (large, small)))
    assert watch.hook.sounded(site) == ONCE
    assert {(step.alarm["magnitude"], step.alarm["text"][:4]) for step in watch.hook.at(site)} == {(7.5, "M7.5")}
    assert 7.5 in watch.serve.listed(site)


@pytest.mark.parametrize(("first", "then"), [("broker", "socket"), ("socket", "poll"), ("poll", "broker")])
def test_a_solution_with_an_update_time_does_not_hide_one_with_only_serials(watch, first, then):
    site = watch.site()
    small = site.warning("other", magnitude=3.5, serial=None)
    watch.send(replace(small, updated_time=small.origin_time + 1), by=first)
    watch.send(site.warning(origin_time=small.origin_time), by=then)
    assert watch.hook.sounded(site) == ONCE
    assert 7.5 in watch.serve.listed(site)


@pytest.mark.parametrize("order", ["milder first", "milder last"])
def test_agencies_that_disagree_share_an_alarm_which_gives_the_worst_and_says_so(watch, order):
    site = watch.site()
    large, milder = site.warning(north_km=60), site.entry(north_km=60, magnitude=5.8, reviewed=True)
    for report in (milder, large) if order == "milder first" else (large, milder):
        watch.send(report)
    [alarm] = watch.hook.alarms(site)
    assert (alarm["priority"], alarm["magnitude"], len(alarm["records"])) == ("critical", 7.5, 2)
    assert "agencies disagree" in alarm["text"]
    escalating = [("raised", "high"), ("escalated", "critical")]
    assert watch.hook.sounded(site) == (escalating if order == "milder first" else ONCE)


def test_a_warning_that_grows_is_not_held_down_by_the_entry_that_it_had_joined(watch):
    site = watch.site()
    first = site.warning(magnitude=3.4)
    watch.send(first, site.entry(magnitude=3.2, reviewed=True))
    watch.send(revised(first, magnitude=7.5))
    assert watch.hook.sounded(site) == ONCE
    assert 7.5 in watch.serve.listed(site)


def test_agencies_that_agree_sound_once_whatever_their_routes(watch):
    site = watch.site()
    warning = site.warning()
    for number, route in enumerate(watch.senders):
        watch.send(warning, replace(warning, catalog=f"agency{number}", event_id=f"{site.name}-{route}"), by=route)
    [alarm] = watch.hook.alarms(site)
    assert (watch.hook.sounded(site), len(alarm["records"]), "disagree" in alarm["text"]) == (ONCE, 4, False)


def test_one_agency_s_cancellation_leaves_another_s_warning_standing(watch):
    site = watch.site()
    false = site.warning("other", 2)
    watch.send(false, site.warning(), revised(false, cancelled=True))
    [alarm] = watch.hook.alarms(site)
    assert (watch.hook.sounded(site), alarm["state"]) == (ONCE, "active")


@pytest.mark.parametrize("order", ["abc", "acb", "bca"])
@pytest.mark.parametrize(("apart_s", "apart_km"), [(12, 0), (0, 80)])
def test_a_solution_between_two_earthquakes_does_not_chain_them(watch, order, apart_s, apart_km):
    site = watch.site()
    reports = {
        name: site.warning(name, name, ago_s=30 - apart_s * place, north_km=apart_km * (place - 1))
        for place, name in enumerate("abc")
    }
    watch.send(*(reports[name] for name in order))
    groups = [{record[0] for record in alarm["records"]} for alarm in watch.hook.alarms(site)]
    assert sorted(len(group & {"a", "c"}) for group in groups) == [1, 1]
    assert [what for what, _ in watch.hook.sounded(site)].count("raised") == 2


@pytest.fixture
def after_a_mainshock(watch):
    """Give a site that an M7.5 shook ten minutes ago. An M6.2 at 85 km gives it V, some 24 s after the origin."""
    site = watch.site()
    watch.send(site.warning(number="main", ago_s=600))
    return site


@pytest.mark.parametrize("make", ["warning", "entry"])
def test_an_aftershock_whose_shaking_is_on_its_way_sounds(watch, after_a_mainshock, make):
    site = after_a_mainshock
    watch.send(getattr(site, make)(ago_s=0, north_km=85, magnitude=6.2))
    assert watch.hook.sounded(site) == [*ONCE, ("raised", "high")]


def test_a_grouped_aftershock_sounds_once_it_is_revised_up_to_v(watch, after_a_mainshock):
    site = after_a_mainshock
    first = site.warning(ago_s=0, north_km=85, magnitude=5.9)
    watch.send(first, revised(first, magnitude=6.2))
    assert watch.hook.sounded(site) == [*ONCE, ("raised", "high")]


def test_an_aftershock_whose_shaking_has_passed_is_still_grouped(watch, after_a_mainshock):
    site = after_a_mainshock
    watch.send(site.warning(ago_s=120, north_km=85, magnitude=6.2))
    [alarm] = watch.hook.alarms(site)
    assert (watch.hook.sounded(site), alarm["aftershocks"]) == (ONCE, 1)


def test_no_shelf_hides_shaking_that_is_on_its_way(watch):
    site = watch.site()
    shelf = ["--below", 6.5, f"--region={site.longitude},{site.latitude},200", "--hours", 1, "--reason", "a swarm"]
    assert run_forked("alarms", "shelve", *shelf, "--config", watch.serve.config).returncode == 0
    watch.hook.gets(lambda step: step.what == "shelved", "the shelf")
    watch.send(site.warning(number="passed", ago_s=300, north_km=85, magnitude=6.2))
    assert watch.hook.sounded(site) == []
    watch.send(site.warning(ago_s=0, north_km=85, magnitude=6.2))
    assert watch.hook.sounded(site) == [("raised", "high")]
