"""Neither a large import nor a monstrous contour stands between a warning and its alarm."""

import signal

import numpy as np

from tests.promise.parts.sites import altered
from tests.support.forked import run_forked
from tests.support.stores import saved

ONCE = [("raised", "critical")]


def test_a_warning_overtakes_an_import_of_100_000_events(rig):
    """The watch is held still during the import, so that it meets the whole of it and the warning together."""
    stream, site, last, crowded = rig.stream(), rig.site(), rig.site(), rig.site()
    small = (crowded.entry("file", number, ago_s=60 + number / 2, magnitude=1.0) for number in range(100_000))
    file = saved(rig.folder("import") / "recent.jsonl", *small, last.entry("file", ago_s=1800))
    serve = rig.serve(stream).start().up()
    serve.process.send_signal(signal.SIGSTOP)
    assert run_forked("import", file, "--config", serve.config).returncode == 0
    stream.send(site.warning())
    serve.process.send_signal(signal.SIGCONT)
    imported = serve.hook.gets(lambda step: step.is_at(last), "the alarm for the last imported event")
    assert serve.hook.gets_sound(site).arrived < imported.arrived
    assert not imported.sounds


def jagged(site, corners=100_000):
    """Make a warning whose contour is a star round the site, where each spike lies beside thousands more."""
    angles, radii = np.linspace(0, 2 * np.pi, corners, endpoint=False), np.resize([0.1, 2.0], corners)
    ring = np.column_stack([site.longitude + radii * np.cos(angles), site.latitude + radii * np.sin(angles)])
    return altered(site.warning(), contours=[{"scale": "mmi", "value": 8, "ring": ring.round(7).tolist()}])


def test_jagged_contours_sound_and_freeze_nothing_before_or_after_a_restart(rig):
    """There are so many that a watch which froze on each would outlast the patience."""
    topic, sites = rig.topic(), [rig.site() for _ in range(4)]
    serve = rig.hub(topic.broker, topic).start().up()
    topic.send(*map(jagged, sites))
    serve.settle(topic.send, rig.site())
    assert [serve.hook.sounded(site) for site in sites] == [ONCE] * len(sites)
    serve.kill()
    serve.start()
    serve.settle(topic.send, rig.site())
    assert [len({step.body["id"] for step in serve.hook.at(site) if step.sounds}) for site in sites] == [1] * len(sites)
