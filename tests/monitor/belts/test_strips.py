import numpy as np
import pytest

from monitor.belts.strips import find_strips
from monitor.config.belts import StripsSection
from monitor.seismology.catalog import DAY_S, Catalog
from monitor.seismology.geodesy import heading
from monitor.seismology.statistics import inside
from tests.support.catalogs import START, placed, together

NOW = START + 365 * DAY_S


def background(seed, count=40, years=1, **where):
    random = np.random.default_rng(seed)
    days = random.uniform(365 * (1 - years), 365, count * years)
    return placed(random.uniform(-400, 400, (count * years, 2)), days, 3.5, **where)


def line(count=14, days=(0, 365), **where):
    """At a steady rate, in no order along it."""
    random = np.random.default_rng(0)
    along = np.linspace(-200, 200, count)
    offsets = np.c_[along, random.uniform(-8, 8, count)] @ heading([60, 150])
    return placed(offsets, random.permutation(np.linspace(*days, count)), 3.5, first_key=1000, **where)


@pytest.mark.parametrize(("years", "model"), [(1, "scattered epicentres"), (5, "shuffled times")])
@pytest.mark.parametrize("centre", [(104, 31), (180, -20)])
def test_a_planted_strip_is_found(years, model, centre):
    events = together(background(1, years=years, centre=centre), line(centre=centre))
    (strip,) = find_strips(events, NOW, StripsSection())
    assert len(set(strip.events) & set(range(1000, 1014))) >= 12
    assert strip.strike_deg == pytest.approx(60, abs=4)
    assert (strip.chance, strip.chance_model) == (pytest.approx(0.01, abs=0.011), model)
    assert inside(events[np.isin(events.key, strip.events)], strip.area).all()


@pytest.mark.parametrize("years", [1, 5])
def test_false_finds_in_random_catalogues_stay_near_the_stated_chance(years):
    """Of 100 at 5%, more than 11 would come once in 230 tries."""
    finds = sum(bool(find_strips(background(seed, years=years), NOW, StripsSection())) for seed in range(100))
    assert 1 <= finds <= 11


def test_a_fault_that_is_always_active_is_no_strip():
    events = together(background(1, years=5), line(70, days=(-4 * 365, 365)))
    assert find_strips(events, NOW, StripsSection()) == []


@pytest.mark.parametrize(
    "criterion", [{"min_events": 20}, {"min_magnitude": 4}, {"window_days": 60}, {"min_aspect": 19}, {"max_gap": 0.02}]
)
def test_each_criterion_can_rule_a_strip_out(criterion):
    assert find_strips(together(background(1), line()), NOW, StripsSection(**criterion)) == []


@pytest.mark.parametrize("events", [Catalog.of(), placed([(0, 0)] * 20, 1, 4)])
def test_no_events_or_one_spot_give_no_strip(events):
    assert find_strips(events, NOW, StripsSection()) == []
