"""The history against a plain list of the changes that it was given."""

import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from monitor.situation.history import History
from monitor.store.event import Change
from monitor.store.preference import only_solution
from tests.support.stores import T0, quake


def change(dice, time):
    key = dice.randrange(40)
    fields = [{}, {"aliases": ("x", "汶川")}, {"reviewed": True, "updated_time": time}, {"warning": True, "serial": 2}]
    fields += [{"cancelled": True}, {"magnitude": None, "depth_km": np.float64(3)}, {"place": "Düzce"}]
    event = only_solution(key, quake(f"a:{key}", dice.uniform(0, 99), **dice.choice(fields)), time - 1)
    other = dice.choice([{"pinned": True}, {"aftershock_strike_deg": 3.0}, {"solutions": (quake("b:1"),)}])
    return Change(time, key, dice.choice([event] * 4 + [replace(event, **other), None]), dice.random() < 0.3)


def assert_holds(history, changes):
    assert list(history.changes) == changes
    assert list(history.changes.preferred(5)) == [one.event and one.event.preferred for one in changes[5:]]
    for known in (0, len(changes) // 2, len(changes)):
        last = {one.key: row for row, one in enumerate(changes[:known])}
        real = [row for row in last.values() if changes[row].event and not changes[row].event.preferred.cancelled]
        assert history.current(known).tolist() == sorted(real)
        for key in range(41):
            assert history.versions(key, known) == [row for row, one in enumerate(changes[:known]) if one.key == key]
    for row in range(0, len(changes), 3):
        assert history.changes[row] == changes[row] and history.changes[row] is history.changes[row]


@pytest.mark.parametrize("seed", range(10))
def test_it_gives_back_what_it_was_given_and_forgets_only_what_is_old(seed):
    dice, history = random.Random(seed), History()
    changes = [change(dice, T0 + second) for second in range(120)]
    for start in range(0, 120, 7):
        history.extend(changes[start : start + 7])
    assert_holds(history, changes)
    recent = {3, *(one.key for one in changes[101:])}
    shorter, more = history.since(T0 + 100, {3}), [change(dice, T0 + 200) for _ in range(20)]
    shorter.extend(more)
    assert_holds(shorter, [one for one in changes if one.key in recent] + more)
    assert_holds(history, changes)


def test_a_catalogue_entry_takes_under_400_bytes():
    tracemalloc.start()
    try:
        (history := History()).extend(
            [Change(T0 + key, key, only_solution(key, quake(f"us:us{key:08}", key), T0 + key)) for key in range(20_000)]
        )
        assert tracemalloc.get_traced_memory()[0] < 400 * len(history)
    finally:
        tracemalloc.stop()
