import numpy as np
import pytest
import rasterio

from monitor import data
from monitor.shaking.population import COLUMNS, cells


@pytest.mark.parametrize(
    "bounds", [(95, 20, 121, 42), (170, -50, 195, -10), (-190, 50, -150, 90), (10, 44, 400, 45), (-80, -90, -60, -45)]
)
def test_the_shipped_grids_are_read_as_gdal_reads_them(bounds):
    found = cells(bounds)
    top, bottom = found.rows.min(), found.rows.max() + 1
    people, provinces = (
        rasterio.open(data.path(name)).read(1, window=((top, bottom), (0, COLUMNS)))
        for name in ("population.tif", "province_cells.tif")
    )
    places = found.rows - top, found.columns % COLUMNS
    assert np.array_equal(found.people, people[places]) and np.array_equal(found.provinces + 1, provinces[places])
    columns = np.arange(found.columns.min(), found.columns.max() + 1) % COLUMNS
    assert found.people.sum() == people[:, columns].sum() > 0
