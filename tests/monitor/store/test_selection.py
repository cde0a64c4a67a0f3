"""Choosing events by time, size, depth and place."""

import pytest
from pyproj import Geod

from monitor.store.selection import Box, Circle, Selection
from monitor.store.view import View
from tests.support.stores import T0, quake, receive

SPHERE = Geod(a=6371, b=6371)


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (Selection(), "wefu"),
        (Selection(start=T0 + 100, end=T0 + 200), "ef"),
        (Selection(min_magnitude=4.5), "ef"),
        (Selection(max_magnitude=4.5), "we"),
        (Selection(min_depth=0, max_depth=20), "wf"),
        (Selection(region=Box(179, -40, -179, 40)), "we"),
        (Selection(region=Box(179, -40, 181, 40)), "we"),
        (Selection(region=Box(-179, -40, 179, 40)), "fu"),
        (Selection(region=Box(-180, -90, 180, 90)), "wefu"),
        (Selection(region=Circle(179.95, 30, 50)), "we"),
    ],
)
def test_a_selection_goes_by_the_preferred_solution(log, selection, ids):
    receive(log, quake("a:w", 0, longitude=0.0, magnitude=7.0, serial=1))
    receive(log, quake("a:w", 0, longitude=179.95, magnitude=4.0, serial=2))
    receive(log, quake("a:u", 300, magnitude=None, depth_km=None), quake("a:f", 200, longitude=0.05))
    receive(log, quake("a:e", 100, longitude=-179.95, magnitude=4.5, depth_km=600.0))
    assert "".join(event.preferred.event_id for event in View(log).select(selection)) == ids


@pytest.mark.parametrize("circle", [Circle(179, 60, 900), Circle(10, -85, 800), Circle(-70, 0, 12000)])
def test_a_circle_lies_within_its_box(circle):
    rim = [SPHERE.fwd(*circle[:2], azimuth, circle.radius_km - 0.001)[:2] for azimuth in range(360)]
    assert all(circle.contains(*point) and circle.box().contains(*point) for point in rim)
