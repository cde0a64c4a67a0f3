"""A store that cannot be written delays no alarm, says so, and loses nothing."""

import time
from collections import Counter

import pytest

from tests.promise.parts.lines import OlderBrokerLine
from tests.promise.parts.patience import eventually
from tests.promise.parts.sites import revised

ONCE = [("raised", "critical")]
STALLS = ["locked_store", "full_disk"]
PAST_THE_READ_AHEAD = 5000


@pytest.mark.parametrize("stall", STALLS)
def test_an_alarm_lives_its_life_on_every_route_while_the_store_is_stalled(watch, stall):
    hook, serve, began, sent = watch.hook, watch.serve, time.perf_counter(), {}
    with getattr(serve, stall)():
        for sender in watch.senders.values():
            site = watch.site()
            first = site.warning(magnitude=5.0)
            second = revised(first, magnitude=7.5)
            third = revised(second, cancelled=True)
            sent[site] = first, second, third
            sender.send(first)
            hook.gets_sound(site, "raised", "high")
            sender.send(second)
            hook.gets_sound(site, "escalated")
            sender.send(third)
            hook.gets_sound(site, "cancelled")
        failure = hook.gets_step("fault:store", after=began)
        assert (failure.sounds, failure.alarm["priority"]) == (True, "critical")
        assert any("store.sqlite" in trouble for trouble in serve.troubles())
        assert not any(serve.stored(site) for site in sent)
    hook.gets_step("fault:store", "cleared", after=began)
    for route in watch.senders:
        watch.send(by=route)
    for site, reports in sent.items():
        assert hook.sounded(site) == [("raised", "high"), ("escalated", "critical"), ("cancelled", "critical")]
        assert serve.stored(site) == Counter(reports)
    eventually(lambda: not any("store.sqlite" in trouble for trouble in serve.troubles()), "/health to recover")


def warn_behind(count, serve, sender, new_site):
    """A warning follows so many small reports, none of which can be stored."""
    site, crowded = new_site(), new_site()
    small = crowded.small(count)
    with serve.locked_store():
        sender.send(*small, warning := site.warning())
        serve.hook.gets_sound(site)
    serve.settle(sender.send, new_site())
    serve.stores(*small, warning)
    assert serve.hook.sounded(site) == ONCE
    assert serve.stored(site) + serve.stored(crowded) == Counter([*small, warning])


@pytest.mark.parametrize("route", ["broker", "socket"])
def test_a_backlog_longer_than_the_read_ahead_starves_no_alarm(watch, route):
    warn_behind(PAST_THE_READ_AHEAD, watch.serve, watch.senders[route], watch.site)


@pytest.mark.parametrize("in_flight", [1, 20])
def test_nor_does_a_broker_that_allows_few_unacknowledged_messages(rig, in_flight):
    topic = rig.topic(max_inflight_messages=in_flight)
    line = rig.enter_context(OlderBrokerLine(topic.broker.port))
    serve = rig.serve(line.carrying(topic.feed)).start().up()
    serve.settle(topic.send, rig.site())
    warn_behind(50, serve, topic, rig.site)


def test_a_hub_whose_store_is_stalled_still_warns_its_consoles(rig):
    topic = rig.topic()
    hub, console = rig.hub(topic.broker, topic).start(), rig.console(topic.broker).start()
    hub.up()
    console.up()
    console.settle(topic.send, rig.site())
    for stall in STALLS:
        sites = rig.site(), rig.site()
        warnings = [site.warning() for site in sites]
        with getattr(hub, stall)(), console.locked_store():
            for site, warning in zip(sites, warnings, strict=True):
                topic.send(warning)
                console.hook.gets_sound(site)
        hub.stores(*warnings)
        console.settle(topic.send, rig.site())
        for member in hub, console:
            assert [member.hook.sounded(site) for site in sites] == [ONCE, ONCE]
            assert member.stored(sites[0]) + member.stored(sites[1]) == Counter(warnings)


def test_a_watch_that_starts_on_a_locked_store_sounds(rig):
    topic, site = rig.topic(), rig.site()
    serve = rig.serve(topic).start().up()
    serve.kill()
    with serve.locked_store():
        serve.start()
        topic.send(warning := site.warning())
        serve.hook.gets_sound(site)
    serve.settle(topic.send, rig.site())
    assert (serve.hook.sounded(site), serve.stored(site)) == (ONCE, Counter([warning]))


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_watch_that_starts_on_a_full_disk_remembers_sounds_says_so_and_stores_later(rig, ending):
    topic, before, site = rig.topic(), rig.site(), rig.site()
    serve = rig.serve(topic).start().up()
    topic.send(first := before.warning(magnitude=5.0))
    serve.settle(topic.send, rig.site())
    getattr(serve.process, ending)()
    serve.process.wait()
    topic.send(warning := site.warning(), second := revised(first, magnitude=7.5))
    with serve.start(cold=True).full_disk():  # The interpreter is far from reaching the store by then.
        serve.hook.gets_sound(site)
        serve.hook.gets_sound(before, "escalated")
        assert serve.hook.gets_step("fault:store").sounds
    serve.hook.gets_step("fault:store", "cleared")
    serve.settle(topic.send, rig.site())
    assert (serve.hook.sounded(site), serve.stored(site)) == (ONCE, Counter([warning]))
    assert serve.stored(before) == Counter([first, second])
