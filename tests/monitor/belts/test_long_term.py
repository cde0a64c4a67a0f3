import numpy as np
import pytest
import shapely

from monitor.belts.long_term import long_term_belts
from monitor.seismology.catalog import Catalog
from monitor.store.selection import Box
from tests.support.stores import quake

YEAR_S = 365 * 86400


def catalog(places, span_s=20 * YEAR_S):
    times = np.random.default_rng(0).uniform(1e9, 1e9 + span_s, len(places)).tolist()
    return [
        quake(f"a:{moment}", origin_time=moment, longitude=(longitude + 180) % 360 - 180, latitude=latitude)
        for moment, (longitude, latitude) in zip(times, places.tolist(), strict=True)
    ]


def belts_of(reports, region):
    return long_term_belts(Catalog.of(enumerate(reports)), region)


@pytest.mark.parametrize("west", [20, 175, -5])
def test_two_faults_among_scattered_events_make_two_belts_and_the_scatter_none(west):
    chance, corner = np.random.default_rng(2), np.array([west, 30])
    region = Box(west, 30, (west + 190) % 360 - 180, 40)
    scattered = catalog(corner + chance.uniform(0, 10, (300, 2)))
    assert belts_of(scattered, region) == []
    lines = corner + np.array([[[2, 2], [8, 3]], [[3, 8], [7, 7]]])
    along = [np.linspace(*line, count) for line, count in zip(lines, (900, 600), strict=True)]
    found = belts_of(scattered + catalog(np.vstack(along) + chance.normal(0, 0.05, (1500, 2))), region)
    assert len(found) == 2
    for belt, line in zip(found, shapely.linestrings(lines), strict=True):
        assert line.buffer(0.5).contains(belt.area) and belt.area.intersection(line).length > 0.8 * line.length


def test_one_sequence_of_aftershocks_does_not_outweigh_a_fault():
    chance = np.random.default_rng(3)
    fault = catalog(np.linspace((22, 32), (28, 33), 400) + chance.normal(0, 0.05, (400, 2)))
    found = belts_of(fault + catalog(chance.normal((25, 38), 0.05, (4000, 2)), 86400), Box(20, 30, 30, 40))
    covered = shapely.union_all([belt.area for belt in found]).intersection(shapely.LineString([(22, 32), (28, 33)]))
    assert covered.length > 4
