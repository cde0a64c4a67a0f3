import numpy as np
import pytest
from scipy.spatial import KDTree

from monitor.seismology.sphere import RADIUS_KM, directions
from monitor.seismology.towns import towns
from monitor.shaking.places import NEAREST_TOWNS, Places


def test_the_nearest_towns_are_those_that_a_tree_finds():
    places, tree = Places(()), KDTree(directions(towns().longitudes, towns().latitudes))
    chance = np.random.default_rng(1)
    starts = [*chance.uniform((-180, -90), (180, 90), (150, 2)), (towns().longitudes[9], towns().latitudes[9])]
    for start in starts:
        around = chance.normal(0, chance.choice([0.1, 3, 90]), (chance.choice([0, 9]), 2))
        centres = directions(*np.vstack([start, start + around]).T)
        chords, nearest = tree.query(centres, NEAREST_TOWNS)
        # Some towns share a position, and either may be the last of the nearest.
        assert set(map(tuple, tree.data[places._nearest_towns(centres)])) == set(map(tuple, tree.data[nearest.ravel()]))
        assert places.nearest_km(*start) == pytest.approx(2 * RADIUS_KM * np.arcsin(chords[0, 0] / 2), abs=1e-6)
