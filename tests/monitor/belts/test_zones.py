"""Aftershock zones and activity zones."""

import math

import numpy as np
import pytest
import shapely

from monitor.belts.activity import joined
from monitor.belts.tracker import Tracker
from monitor.config.belts import BeltsSection
from monitor.seismology.geodesy import Plane
from monitor.seismology.statistics import inside
from tests.support.catalogs import START, fault, placed, real, together


def zone_of(events):
    tracker = Tracker(BeltsSection())
    tracker.seek(events.time.max(), events)
    return tracker.sequences[events.key[events.largest()]].zone


@pytest.mark.parametrize(("strike", "centre"), [(50, (104, 31)), (120, (180, -20)), (2, (-150, 70))])
def test_a_fault_longer_than_the_mainshocks_window_is_measured_whole_despite_strays(strike, centre):
    strays = placed(np.random.default_rng(0).uniform(-70, 70, (8, 2)), 1, 3, centre, first_key=1000)
    events = together(fault(length_km=300, strike_deg=strike, centre=centre), strays)
    zone = zone_of(events)
    assert zone.length_km == pytest.approx(300, rel=0.05)
    assert zone.width_km < 35
    assert zone.strike_deg == pytest.approx(strike, abs=2)
    assert zone.area.is_valid
    assert 0.95 < inside(events, zone.area).mean() < 1


def test_the_outline_follows_two_arms():
    along = np.random.default_rng(0).uniform(0, 80, 300)
    arms = np.r_[np.c_[along, along % 3], np.c_[along % 3, along]]
    zone = zone_of(placed(arms, np.arange(600) / 100, np.r_[7, np.full(599, 3)]))
    assert inside(placed([(70, 1), (1, 70), (30, 30)], 0, 0), zone.area).tolist() == [True, True, False]


@pytest.mark.parametrize("events", [fault(12), fault(length_km=10), placed([(0, 0)] * 30, np.arange(30), 4)])
def test_a_few_events_or_a_round_cloud_have_an_outline_but_no_strike(events):
    zone = zone_of(events)
    assert zone.strike_deg is None
    assert zone.area.area > 0


@pytest.mark.parametrize("centre", [(104, 31), (180, 0), (0, -70)])
@pytest.mark.parametrize("measure", ["density", "moment"])
def test_activity_round_one_spot_has_the_radii_of_a_bell_curve(centre, measure):
    tracker = Tracker(BeltsSection(activity={"measure": measure}))
    tracker.seek(START, placed([(0, 0)] * 100, 0, 5, centre))
    bands, peak = joined(tracker.activity.values()), 100 * 1000 / (2 * math.pi * 10**2)
    assert [band.level for band in bands] == ([3, 10, 30, 100] if measure == "density" else [4, 5, 6])
    for band in bands:
        level = band.level if measure == "density" else 10 ** (1.5 * (band.level - 5))
        edge = shapely.get_coordinates(band.area)
        distances_km = Plane(*centre).distance_km(*edge[np.abs(edge[:, 0]) < 180].T)
        assert distances_km == pytest.approx(10 * math.sqrt(2 * math.log(peak / level)), abs=2.5)


@pytest.mark.shared
def test_wenchuan_is_about_300_km_long_and_trends_north_east(shared):
    zone = zone_of(real(shared, "wenchuan_2008_cenc.csv"))
    assert 280 < zone.length_km < 340
    assert 38 < zone.strike_deg < 55


RIDGECREST = [(-117.70, 35.90), (-117.40, 35.58), (-117.61, 35.60)], [(-117.52, 35.52), (-117.72, 35.68)]
KAHRAMANMARAS = [(36.55, 36.90), (38.40, 38.15), (36.50, 38.05)], [(36.35, 37.45), (37.80, 37.20)]


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("ridgecrest_2019_comcat.csv", RIDGECREST),
        ("ridgecrest_2019_palm.ctlg", RIDGECREST),
        ("kahramanmaras_2023.csv", KAHRAMANMARAS),
        ("kahramanmaras_2023_palm.ctlg", KAHRAMANMARAS),
    ],
)
def test_both_arms_are_in_the_zone_and_the_ground_between_them_is_not(shared, name, places):
    area, (arms, between) = zone_of(real(shared, name)).area, places
    assert shapely.intersects_xy(area, arms).all()
    assert not shapely.intersects_xy(area, between).any()
