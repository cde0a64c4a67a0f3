import numpy as np
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from obspy.imaging.scripts.mopad import MomentTensor

from monitor.seismology.focal_mechanism import compressional


@given(st.integers(0, 360), st.integers(0, 90), st.integers(-180, 180))
@example(0, 90, 0)
@example(40, 45, 90)
@example(40, 0, -90)
def test_the_filled_parts_are_where_obspys_moment_tensor_pushes_outward(strike, dip, rake):
    x, y = np.random.default_rng(0).uniform(-0.7, 0.7, (2, 500))
    squares = x**2 + y**2
    rays = np.c_[y * np.sqrt(2 - squares), x * np.sqrt(2 - squares), 1 - squares]
    tensor = np.asarray(MomentTensor([strike, dip, rake]).get_M(system="NED"))
    push = np.einsum("ni,ij,nj->n", rays, tensor, rays)
    clear, filled = np.abs(push) > 0.02, compressional(strike, dip, rake)
    assert (shapely.intersects_xy(filled, x, y) == (push > 0))[clear].all()
    assert filled.area == pytest.approx(np.pi / 2, rel=0.01)
