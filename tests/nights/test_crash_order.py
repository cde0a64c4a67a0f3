"""A kill must not leave an alarm at odds with the map, for a socket never says a thing twice."""

import pytest

from monitor.alarms.journal import Journal
from tests.nights.harness import play
from tests.nights.script import DUSK, SOCKET, Night, Publication, Report, Run

WARNING = {"quakeshade": 1, "catalog": "eew", "event_id": "w", "warning": True, "origin_time": DUSK + 1}
WARNING |= {"longitude": 37.065, "latitude": 37.651, "magnitude": 7.0, "depth_km": 10}


def sent(at_s, serial, **more):
    fields = WARNING | {"serial": serial, "place": f"Report {serial}", **more}
    return Publication(DUSK + at_s, SOCKET, Report(fields, 1, serial))


@pytest.mark.parametrize(
    ("what", "magnitude", "last"),
    [("raised", 2.0, {}), ("escalated", 5.9, {}), ("cancelled", 7.0, {"cancelled": True})],
)
def test_a_report_is_stored_before_the_step_that_announces_it_is_logged(what, magnitude, last, monkeypatch):
    real, recalled, outcomes = Journal.recall, [], set()
    monkeypatch.setattr(Journal, "recall", lambda *given: recalled.append(real(*given)) or recalled[-1])
    # The last report comes while the recorder is letting reports gather after the one before.
    publications = [sent(4, 1, magnitude=magnitude), sent(5, 2, magnitude=magnitude), sent(5.003, 3, **last)]
    for kill_ms in range(0, 45, 5):
        runs = [Run(DUSK, DUSK + 5 + kill_ms / 1000, "kill"), Run(DUSK + 10, DUSK + 11, "stop")]
        _, after = play(Night(0, disk_s=0.001, publications=publications, runs=runs))
        outcomes.add(("Report 3" in after.stored, any(step.what == what for step in recalled[-1])))
    assert outcomes - {(True, False)} == {(False, False), (True, True)}
