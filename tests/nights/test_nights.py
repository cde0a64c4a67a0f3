"""The promise holds through seeded nights of earthquakes and failures.

`python -m benchmarks.nights --replay SEED` prints all that happened in a night that fails.
"""

import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from tests.nights.generator import SCENARIOS, TROUBLES, generate
from tests.nights.harness import play
from tests.nights.oracle import judge
from tests.nights.script import OUTPUTS, Ending
from tests.nights.tally import Tally, timeline

SEEDS = [*range(80), 158]
"""The last is the first night that shows one of the old defects. The benchmark plays 10,000."""
ROOT = Path(__file__).resolve().parents[2]
MIXED = [
    *(f"scenarios: {scenario}" for scenario in SCENARIOS),
    *(f"endings: {ending}" for ending in get_args(Ending)),
    *(f"store: {kind}" for kind in TROUBLES["store"]),
    *(f"output: {kind}" for kind in TROUBLES[OUTPUTS[0]]),
    *("feed: gap", "skewed clocks", "reports held up", "repeats", "scenarios before the start"),
    *("revisions", "renamed records", "reused ids", "poor locations", "assumed hypocentres", "records with contours"),
    *("cancellations", "cancellations with no origin", "restored deletions", "warnings after their cancellation"),
    *("bad optional fields", "posts: failed", "posts: poisoned", "due: low", "due: high", "due: critical"),
    *(f"steps: event {what}" for what in ("raised", "escalated", "cancelled", "grouped", "merged")),
    *("steps: fault raised", "steps: feed raised"),
]


@pytest.fixture(scope="module")
def tally():
    tally = Tally()
    for night in map(generate, SEEDS):
        lives = play(night)
        tally.add(night, lives, judge(night, lives))
    return tally


def test_no_alarm_is_missed_repeated_or_understated(tally):
    assert tally.violations == []


@pytest.mark.parametrize("seed", [1372, 3117, 3454, 4058, 4680, 5103, 6023, 6056, 6252, 8524, 9200, 9688, 9925])
def test_rare_nights_of_splits_borrowed_contours_lost_cancellations_and_the_cyprus_arc(seed):
    night = generate(seed)
    assert judge(night, play(night)).violations == []


def test_the_nights_hold_each_kind_of_trouble(tally):
    assert [name for name in MIXED if tally.mixed[name] < 5] == []


def test_alarms_were_due_and_the_watch_was_killed(tally):
    assert tally.counts["alarms due"] > 1.5 * len(SEEDS)
    assert tally.counts["restarts after kill -9"] > len(SEEDS) / 2


def test_a_seed_always_gives_the_same_night():
    def lines(seed):
        lives = play(night := generate(seed))
        return list(timeline(night, lives, judge(night, lives)))

    assert [lines(seed) for seed in range(5)] == [lines(seed) for seed in range(5)]


def test_the_oracle_imports_none_of_the_product():
    code = "import sys, tests.nights.oracle; print(sorted({'feeds', 'monitor'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "[]\n"


@pytest.mark.parametrize(("options", "words"), [(["--nights", "2"], "0  missed"), (["--replay", "0"], "SOUNDS")])
def test_the_benchmark_counts_and_replays(options, words):
    assert words in subprocess.check_output([sys.executable, "-m", "benchmarks.nights", *options], cwd=ROOT, text=True)
