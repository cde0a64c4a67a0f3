import pytest
import shapely

from feeds.errors import QuakeshadeError
from monitor.shaking.evidence import read_observations
from tests.support.places import GIS_FILES, save_places

POINTS = [shapely.Point(37.1, 37.2), shapely.Point(36.5, 36.9)]


@pytest.mark.parametrize("name", GIS_FILES)
def test_observations_may_be_in_any_gis_format(tmp_path, name):
    path = save_places(tmp_path / name, POINTS, name=["Town", "Village"], mmi=[8.5, 7.0])
    found = [(one.name, one.longitude, one.intensity.value) for one in read_observations(path).content.observations]
    assert found == [("Town", 37.1, 8.5), ("Village", 36.5, 7.0)]


def test_neither_a_contour_nor_a_list_of_sites_is_an_observation(tmp_path):
    with pytest.raises(QuakeshadeError, match="no longitude"):
        read_observations(save_places(tmp_path / "a.gpkg", [shapely.box(36, 36, 37, 37)], mmi=[7.0]))
    with pytest.raises(QuakeshadeError, match="no intensity or peak column"):
        read_observations(save_places(tmp_path / "b.gpkg", POINTS, name=["Town", "Village"]))
