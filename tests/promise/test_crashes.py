"""After kill -9 at any moment, a warning has sounded or will, and a receiver can tell a repeat by its id."""

import os
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import pytest

from monitor.alarms.journal import Journal
from monitor.alarms.outputs.tones import samples
from monitor.store.log import Log
from tests.promise.parts.patience import eventually
from tests.promise.parts.sites import revised
from tests.support.stores import receive

ONCE = [("raised", "critical")]


def sounding_ids(steps, site):
    return {step.body["id"] for step in steps if step.is_at(site) and step.sounds}


def test_steps_that_wait_for_a_webhook_are_sent_after_a_kill_and_those_that_were_taken_sound_no_more(rig):
    stream, pager, heard, site = rig.stream(), rig.receiver(), rig.site(), rig.site()
    serve = rig.serve(stream, outputs=[pager.url]).start().up()
    stream.send(heard.warning())
    pager.gets_sound(heard)
    pager.answer = lambda step: 503
    # It is too old to be judged fresh again, so only an outbox can bring its sound back.
    stream.send(first := site.warning(ago_s=1200), revised(first, magnitude=7.6))
    serve.settle(stream.send, rig.site())
    serve.settle(stream.send, rig.site())
    serve.kill()
    pager.mend()
    serve.start().up()
    pager.gets(lambda step: step.is_at(site) and step.alarm["magnitude"] == 7.6, "the revision")
    serve.settle(stream.send, rig.site())
    assert [(step.what, step.sounds) for step in pager.at(site)] == [("raised", True), ("revised", False)]
    assert (pager.sounded(heard), serve.hook.sounded(heard)) == (ONCE, ONCE)
    assert len(sounding_ids(pager.tries + serve.hook.tries, site)) == 1


def test_a_report_that_was_committed_but_never_judged_sounds_after_the_restart(rig):
    """The test makes the commit itself, since no kill can be aimed between the two."""
    stream, site = rig.stream(), rig.site()
    serve = rig.serve(stream).start().up()
    serve.kill()
    with Log(serve.store) as log:
        receive(log, site.warning(), at=time.time())
    serve.start()
    assert serve.hook.gets(lambda step: step.is_at(site), "its alarm").sounds


@pytest.mark.parametrize("stall", ["locked_store", "full_disk"])
def test_a_warning_that_sounded_but_was_never_stored_comes_back_from_the_broker_under_the_same_id(rig, stall):
    topic, pager, site = rig.topic(), rig.receiver(), rig.site()
    serve = rig.serve(topic, outputs=[pager.url]).start().up()
    pager.answer = lambda step: 503
    with getattr(serve, stall)():
        topic.send(warning := site.warning())
        serve.hook.gets_sound(site)
        serve.kill()
    pager.mend()
    serve.start()
    pager.gets_sound(site)
    serve.settle(topic.send, rig.site())
    assert len(sounding_ids(pager.tries + serve.hook.tries, site)) == 1
    assert serve.stored(site) == Counter([warning])


@pytest.mark.parametrize("warning_is_stored", [False, True])
def test_a_cancellation_that_was_logged_but_never_stored_keeps_its_alarm_cancelled(rig, warning_is_stored):
    topic, site = rig.topic(), rig.site()
    serve, warning = rig.serve(topic).start().up(), site.warning()
    with closing(sqlite3.connect(serve.store, timeout=60)) as store, Log(serve.store) as log:
        if warning_is_stored:
            topic.send(warning)
            eventually(lambda: serve.stored(site), "the stored warning")
        store.execute("CREATE TRIGGER refuse BEFORE INSERT ON reports BEGIN SELECT RAISE(FAIL, 'no room'); END")
        topic.send(warning)
        serve.hook.gets_sound(site)
        topic.send(revised(warning, cancelled=True))
        eventually(lambda: any(step.what == "cancelled" for step in Journal(log).recall()), "the logged cancellation")
        serve.kill()
        store.execute("DROP TRIGGER refuse")
    serve.start()
    serve.settle(topic.send, rig.site())
    assert len(sounding_ids(serve.hook.tries, site)) == 2
    assert [alarm["state"] for alarm in serve.hook.alarms(site)] == ["cancelled"]


def test_kills_in_a_run_of_warnings_miss_none_and_double_none(rig):
    topic, sent = rig.topic(), {}
    serve = rig.serve(topic).start().up()
    for moment in "sent", "heard", "stored":
        sites = [rig.site() for _ in range(20)]
        sent |= {site: site.warning() for site in sites}
        topic.send(*(sent[site] for site in sites))
        if moment == "heard":
            serve.hook.gets_sound(sites[0])
        elif moment == "stored":
            serve.stores(sent[sites[0]])
        serve.kill()
        serve.start().up()
    serve.settle(topic.send, rig.site())
    eventually(lambda: all(map(serve.hook.sounded, sent)), "every warning to sound")
    assert [len(sounding_ids(serve.hook.tries, site)) for site in sent] == [1] * len(sent)
    assert sum(map(serve.stored, sent), Counter()) == Counter(sent.values())


def test_the_loudspeaker_rings_again_after_a_kill(rig):
    """ALSA writes what it would play to a pipe, which gives it its pace."""
    folder, stream, site = rig.folder("sound"), rig.stream(), rig.site()
    os.mkfifo(pipe := folder / "sound")
    rig.callback(os.close, loudspeaker := os.open(pipe, os.O_RDWR | os.O_NONBLOCK))
    (folder / "alsa.conf").write_text(f'pcm.default {{ type file slave.pcm {{ type null }} file "{pipe}" }}')
    serve = rig.serve(stream, environment={"ALSA_CONFIG_PATH": str(folder / "alsa.conf")}, sound=True).start().up()
    heard = bytearray()

    def rings():
        with suppress(BlockingIOError):
            heard.extend(os.read(loudspeaker, 1 << 20))
        return samples("critical")[:40_000] in heard

    stream.send(site.warning(ago_s=1200))
    eventually(rings, "the tone")
    serve.settle(stream.send, rig.site())
    serve.kill()
    rings()
    heard.clear()
    serve.start()
    eventually(rings, "the tone after the restart")
