"""The named fault or belt that an epicentre is near. Nearness on the map says nothing of which fault slipped."""

import functools
import logging
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import shapely

from feeds.report import Report
from monitor.arrays import Array
from monitor.config import Config
from monitor.geofiles.companions import file_stamp
from monitor.gis import footprint
from monitor.gis.layer_file import labels_of, read_features
from monitor.gis.pieces import Box, meets
from monitor.gis.shipped import table
from monitor.language import _, current_language
from monitor.seismology.geodesy import Plane

log = logging.getLogger(__name__)

REACH_KM, _THRUST_BELT_REACH_KM = 30.0, 50.0
"""A thrust belt is tens of kilometres wide, and often only its front is mapped."""
CRUSTAL_KM = 35.0
"""A fault's trace says nothing of an event deeper than this."""
_DEEP_KM = 70.0
_KM_PER_DEGREE = 110.0
Kind = Literal["fault", "belt"]


@dataclass(frozen=True, slots=True)
class Structure:
    """A Structure is a named fault or belt, with its distance on the map from one epicentre."""

    kind: Kind
    name: str
    chinese_name: str
    distance_km: float
    inside: bool
    deep: bool
    built_in: bool

    def describe(self) -> str:
        """Say where the event is, in the display's language."""
        name = (current_language() == "zh" and self.chinese_name) or self.name
        name = _("the {}").format(name) if self.built_in else name
        if self.inside:
            return (_("deep under {}") if self.deep else _("in {}")).format(name)
        if self.distance_km < 1:
            return _("within 1 km of {}").format(name)
        return _("{distance} km from {name}").format(distance=round(self.distance_km), name=name)


class _Candidates(NamedTuple):
    grounds: Array
    names: Array
    chinese_names: Array


@dataclass(frozen=True, slots=True, eq=False)
class _Source:
    """A source is a shipped table, or else the labelled features of an operator's layer."""

    kind: Kind
    own: _Candidates | None = None
    boxes: Array | None = None
    half_width_km: float = 0.0

    def candidates(self, box: Box) -> _Candidates:
        if self.own and self.boxes is not None:
            near = np.any([meets(self.boxes, box, shift) for shift in (-360, 0, 360)], axis=0)
            return _Candidates(*(column[near] for column in self.own))
        paths = table(f"{self.kind}s")
        grounds, rows = paths.shapes(paths.near(box) & (paths.names != ""), self.kind == "belt")
        return _Candidates(grounds, paths.names[rows], paths.chinese_names[rows])

    def _reach_km(self, name: str) -> float:
        if self.kind == "belt" and not self.own:
            return 0.0  # They are smoothed over tens of kilometres, so a distance from one would be false precision.
        return _THRUST_BELT_REACH_KM if name.lower().endswith("thrust belt") else REACH_KM

    def nearest(self, plane: Plane, deep: bool) -> Structure | None:
        north = (_THRUST_BELT_REACH_KM + self.half_width_km) / _KM_PER_DEGREE
        east = min(180, north / max(math.cos(math.radians(min(abs(plane.latitude) + north, 90))), 1e-6))
        box = plane.longitude - east, plane.latitude - north, plane.longitude + east, plane.latitude + north
        grounds, names, chinese_names = self.candidates(box)
        found = []
        for shift in (-360, 0, 360):
            clipped = shapely.clip_by_rect(grounds, box[0] + shift, box[1], box[2] + shift, box[3])
            for index in np.flatnonzero(~shapely.is_empty(clipped)):
                flat = shapely.transform(clipped[index].segmentize(0.1), lambda points: plane.project(*points.T))
                distance_km = max(0.0, flat.distance(shapely.Point(0, 0)) - self.half_width_km)
                if distance_km <= self._reach_km(names[index]):
                    found.append((distance_km, grounds[index].area, index))
        if not found:
            return None
        distance_km, area, index = min(found)  # Of belts within belts, the smallest says the most.
        inside = not distance_km and bool(area or self.half_width_km)
        return Structure(self.kind, names[index], chinese_names[index], distance_km, inside, deep, not self.own)


@functools.lru_cache(32)
def _own(kind: Kind, path: Path, encoding: str | None, label: str, width_km: float, _stamp: object) -> _Source:
    features = read_features(path, encoding)
    names = np.array(labels_of(features, label, path), object)
    grounds = np.array([one.geometry if name else None for one, name in zip(features, names, strict=True)], object)
    grounds[list(footprint.problems(grounds))] = None
    filled, traced = (np.flatnonzero(shapely.get_dimensions(grounds) == dimension) for dimension in (2, 1))
    lines, of_line = footprint.lines(grounds[traced])
    grounds, names = np.r_[footprint.areas(grounds[filled]), lines], names[np.r_[filled, traced[of_line]]]
    own = _Candidates(grounds, names, np.full(len(names), "", object))
    return _Source(kind, own, shapely.bounds(grounds), width_km / 2 * (kind == "belt" and not len(filled)))


_SHIPPED = {"faults": _Source("fault"), "belts": _Source("belt")}


@dataclass(frozen=True, slots=True)
class Structures:
    """Structures are the named faults and belts of a configuration, as its files were when they were read."""

    sources: tuple[tuple[_Source, ...], ...] = ()
    """The first group that has a structure in reach names the event: the operator's own before the shipped ones."""

    @classmethod
    def read(cls, config: Config) -> "Structures":
        """Read what `near` needs. A layer that cannot be read is left out, and the map says why."""
        own: list[_Source] = []
        for layer in config.layer:
            if layer.label and layer.kind in _SHIPPED:
                try:
                    kind, stamp = _SHIPPED[layer.kind].kind, file_stamp(layer.file)
                    own.append(_own(kind, layer.file, layer.encoding, layer.label, layer.width_km or 0, stamp))
                except Exception as error:
                    log.warning("no event is named after a feature of %s: %s", layer.file, error)
        groups = [tuple(source for source in own if source.kind == kind) for kind in ("fault", "belt")]
        for name, source in _SHIPPED.items():
            if name in config.map.built_in:
                table(name)
                groups.append((source,))
        return cls(tuple(groups))

    def near(self, report: Report) -> Structure | None:
        """Name the nearest fault of a crustal event, or else its belt. An assumed or cancelled place has neither."""
        if report.assumed_hypocentre or report.cancelled or report.longitude is None or report.latitude is None:
            return None
        return _near(self, (report.longitude + 180) % 360 - 180, report.latitude, report.depth_km or 0.0)


@functools.lru_cache(256)
def _near(structures: Structures, longitude: float, latitude: float, depth_km: float) -> Structure | None:
    plane = Plane(longitude, latitude)
    try:
        for group in structures.sources:
            fitting = (source for source in group if source.kind == "belt" or depth_km <= CRUSTAL_KM)
            if found := [one for source in fitting if (one := source.nearest(plane, depth_km > _DEEP_KM))]:
                return min(found, key=lambda one: one.distance_km)
    except Exception as error:  # A card must be drawn, with a name or without.
        log.error("the faults near %s, %s could not be searched: %r", longitude, latitude, error)
    return None
