import random

import pytest

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from monitor import data
from monitor.alarms.records import Acknowledge, AlarmChange
from monitor.config import Config
from monitor.drill.drill import Drill
from monitor.drill.scenario import Scenario
from monitor.drill.warning import simulated_warning
from monitor.ingest.history import history
from monitor.ingest.messages import Refused, Replay
from monitor.store.curation import Undo
from monitor.store.event import Change
from tests.support.alarms import SITES, AlarmHarness, steps
from tests.support.stores import T0, quake

EXAMPLE = data.path("drill_sichuan.toml")
QUAKE = {"longitude": 100, "latitude": 30.9, "magnitude": 7.2}


def alarms(updates):
    return [update for update in updates if isinstance(update, AlarmChange)]


@pytest.mark.parametrize("seed", range(20))
def test_a_simulated_warning_converges_and_makes_one_event_with_the_catalogues_record(seed):
    dice, harness = random.Random(seed), AlarmHarness()
    place = {"longitude": dice.choice([180, dice.uniform(-180, 180)]), "latitude": dice.uniform(-90, 90)}
    real = quake(f"usgs:e{seed}", **place, magnitude=dice.randrange(40, 92) / 10, depth_km=dice.choice([None, 0, 600]))
    revisions = simulated_warning(real)
    for report in [*revisions, real]:
        harness.add_report(report)
        assert [event.key for event in harness.events.by_seq.values()] == [1]
    assert [(one.serial, one.agency, one.warning) for one in revisions] == [(n, "SIMULATED", True) for n in range(1, 6)]
    sent, sizes = [one.updated_time for one in revisions], [one.magnitude for one in revisions]
    assert sent[0] > T0 and sent == sorted(set(sent)) and sizes == sorted(sizes)
    assert sizes[0] < sizes[-1] == real.magnitude and all(abs(one.longitude) <= 180 for one in revisions)


def test_the_example_plays_the_same_however_it_is_polled_and_reaches_no_store_or_output(store_path, webhook):
    config = Config(store={"path": store_path}, alarms={"output": [{"url": webhook.url}]})
    at_once, by_frames = (Drill(Scenario.read(EXAMPLE), config, T0) for _ in range(2))
    updates = at_once.poll(T0 + 200)
    assert [update for frame in range(2001) for update in by_frames.poll(T0 + frame / 10)] == updates
    heard = [(one.time - T0, one.alarm.id, one.what) for one in alarms(updates) if one.sounds]
    assert heard[0] == (12, "event:simulated:drill-1", "raised")
    assert heard[-2:] == [(95, "event:simulated:drill-2", "cancelled"), (135, "feed:simulated", "raised")]
    assert all(update.event.preferred.agency == "SIMULATED" for update in updates if isinstance(update, Change))
    assert (at_once.end >= T0 + 165, store_path.exists(), webhook.posts) == (True, False, [])
    assert {one.earthquake.magnitude for one in at_once.debrief().warnings} == {7.4}


def test_the_debrief_gives_the_time_to_acknowledge_and_the_warning_time():
    revisions = [{"after_s": 6, "magnitude": 5.8}, {"after_s": 9, "magnitude": 6.5}, {"after_s": 20}]
    drill = Drill(Scenario(earthquake=[{**QUAKE, "at_s": 10, "revision": revisions}]), Config(sites=SITES), T0)
    assert (alarms(drill.poll(T0 + 9)), drill.debrief().warnings) == ([], ())
    drill.send(Acknowledge("event:simulated:drill-1", "ann"), T0 + 23)
    assert steps(alarms(drill.poll(drill.end))) == ["raised!", "escalated!", "acknowledged", "escalated!"]
    debrief = drill.debrief()
    assert [(one.who, one.acknowledged_after_s) for one in debrief.responses] == [("ann", 7), ("ann", 4), (None, None)]
    # The plant is 99.8 km from the epicentre and 10 km above the source, and S crosses iasp91's crust at 3.36 km/s.
    [plant] = debrief.warnings
    assert plant.warning_s == pytest.approx(100.3 / 3.36 - 6, abs=0.1)
    assert drill.end == pytest.approx(T0 + 10 + 100.3 / 3.36, abs=0.1)


def test_outages_hold_warnings_back_and_cost_warning_time():
    outages = [{"at_s": 20, "duration_s": 20}, {"at_s": 1, "duration_s": 30}]
    drill = Drill(Scenario(earthquake=[QUAKE], outage=outages), Config(sites=SITES), T0)
    updates = drill.poll(drill.end)
    assert [(one.state, one.since - T0) for one in updates if isinstance(one, Health)] == [
        ("up", 0),
        ("down", 1),
        ("up", 40),
    ]
    assert {update.time - T0 for update in updates if isinstance(update, Change)} == {40}
    assert drill.debrief().warnings[0].warning_s == pytest.approx(100.3 / 3.36 - 40, abs=0.1)


def test_a_placed_scenario_alarms_and_refuses_what_it_cannot_do():
    drill = Drill(Scenario.at(460, 30, 6.5), Config(sites=SITES), T0)
    for command in Acknowledge("event:simulated:drill-1", "ann"), Undo("ann"):
        drill.send(command, T0)
    updates = drill.poll(drill.end)
    assert (sum(isinstance(update, Refused) for update in updates), alarms(updates)[-1].alarm.priority) == (
        2,
        "critical",
    )
    with pytest.raises(QuakeshadeError, match="magnitude"):
        Scenario.at(100, 30, 65)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("name = ", "not a scenario in TOML"),
        ("", r"drill.toml: expected an \[\[earthquake\]\], a \[\[tsunami\]\] or an \[\[outage\]\]"),
        ("[[earthquake]]\nlongitude = 31\nlatitude = 103\nmagnitude = 7", "earthquake.*1.*latitude: .* 90"),
        ("[[outage]]\nat_s = 1\nduration_s = 1\nfeed = 'x'", "feed: no such key"),
        ("[[earthquake]]\nlongitude = 1\nlatitude = 1\nmagnitude = 7\ncancel_after_s = 1", "after the first report"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "drill.toml").write_text(text)
    with pytest.raises(QuakeshadeError, match=cause):
        Scenario.read(tmp_path / "drill.toml")


@pytest.mark.parametrize(("name", "mainshocks"), [("kahramanmaras", 2), ("wenchuan", 1), ("tohoku", 1)])
def test_each_demo_warns_of_its_mainshocks_in_revisions_that_say_they_are_simulated(name, mainshocks):
    logged = list(history(Replay(Config(), (data.path(f"demo_{name}_mainshocks.jsonl"),))))
    events = {}
    for change in logged:
        if isinstance(change, Change):
            events.setdefault(change.key, []).append(change.event.preferred)
    assert len(events) == mainshocks
    for *warnings, real in events.values():
        assert [(one.serial, one.catalog, one.warning) for one in warnings] == [
            (n + 1, "simulated", True) for n in range(5)
        ]
        assert warnings[0].magnitude < warnings[-1].magnitude == real.magnitude
    raised = [one.alarm.text for one in logged if isinstance(one, AlarmChange) and one.what == "raised"]
    assert ["(SIMULATED)" in text for text in raised] == [True] * mainshocks
