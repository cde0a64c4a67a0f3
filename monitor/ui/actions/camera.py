"""Moving the camera by key."""

from dataclasses import astuple, replace

import numpy as np

from monitor.arrays import Array
from monitor.language import _
from monitor.terrain.camera import Camera
from monitor.terrain.ellipsoid import to_ecef
from monitor.ui.console import Console
from monitor.ui.framing import view_of
from monitor.ui.map_view import MapView
from monitor.ui.navigation import TILTED_DEG, framing, pinned
from monitor.ui.preferences import SavedView


class CameraActions:
    """These actions zoom the camera, fly it to places, and keep the saved views."""

    def __init__(self, console: Console, map_view: MapView, views: dict[int, SavedView]) -> None:
        self._console, self._map, self._views, self.navigation = console, map_view, views, map_view.navigation
        self.given: Camera | None = None
        """This is the view that the command line asked for."""

    def home(self) -> Camera:
        """Return the view that a wall rests in: the one asked for, or else the first saved one, or the overview."""
        return self.given or (Camera(*self._views[1]) if 1 in self._views else self.overview())

    def overview(self) -> Camera:
        """Return a view of a replay's events and stations, or else of the home region, the sites or the globe."""
        history = self._console.timeline.history
        points = np.c_[history["longitude"], history["latitude"]][history["real"]]
        points = np.array(self._console.epicentres) if self._console.epicentres else points
        if stations := self._console.timeline.stations.at(np.inf):
            points = np.vstack([points, np.c_[stations.longitudes, stations.latitudes]])
        if not self._console.watching and len(points):
            return self._framed(points)
        if home := self._console.config.display.home:
            west, south, east, north = home
            width = min(east - west, 360) if west <= east else (east - west) % 360
            grid = np.meshgrid(np.linspace(west, west + width, 5), np.linspace(south, north, 5))
            return self._framed(np.reshape(grid, (2, -1)).T, least_km=20)
        sites = [(site.longitude, site.latitude) for site in self._console.sites]
        return self._framed(np.reshape(sites, (-1, 2)), least_km=500)

    def _framed(self, points: Array, least_km: float = 60) -> Camera:
        """Frame the points in the free part of the map. A view of the whole globe stays in the middle."""
        free = self._map.free_part
        width, height = free.extent.round().astype(int).tolist()
        camera = framing(points, (width, height), least_km)
        if (width, height) == free.size or camera.pitch_deg == -90:
            return framing(points, free.size, least_km)
        camera = replace(camera, range_m=camera.range_m * free.size[0] / width)
        return pinned(camera, free.size, to_ecef(camera.longitude, camera.latitude), tuple(free.middle.tolist()))

    def fly_to_event(self) -> None:
        card = self._console.situation.focus
        if card and (found := view_of([card], self._map.free_part, self._console.sites)):
            self.navigation.fly(found[0])

    def top_down(self) -> None:
        camera = self.navigation.camera
        self.navigation.fly(replace(camera, pitch_deg=TILTED_DEG if camera.pitch_deg < -85 else -90))

    def north_up(self) -> None:
        self.navigation.fly(replace(self.navigation.camera, heading_deg=0))

    def zoom(self, factor: float) -> None:
        view = self._map.view
        middle = view.size[0] / 2, view.size[1] / 2
        # Once the camera has moved, finding the ground would draw the terrain again for each key of a burst.
        ground = self._map.ground_at(middle) if view.camera == self.navigation.camera else None
        self.navigation.zoom(view.size, factor, ground, middle)

    def save_view(self, number: int) -> None:
        self._views[number] = astuple(self.navigation.camera)[:5]
        self._console.say(_("View {} is saved.").format(number))

    def recall_view(self, number: int) -> None:
        if number in self._views:
            self.navigation.fly(Camera(*self._views[number]))
        else:
            self._console.say(_("No view is saved there. Shift with the same key saves one."))
