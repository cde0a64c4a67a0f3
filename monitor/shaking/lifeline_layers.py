"""The lines and areas whose shaking is measured: the shipped roads, and the operator's layers as they are now."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import shapely

from feeds.errors import QuakeshadeError
from monitor.arrays import Array
from monitor.config.layer import LayerSection, layer_names
from monitor.geofiles.companions import file_stamp
from monitor.gis import footprint
from monitor.gis.layer_file import read_features
from monitor.gis.pieces import Box
from monitor.gis.shipped import table
from monitor.language import translatable

ROADS = translatable("Main roads")


@dataclass(frozen=True, slots=True)
class Named:
    """These are geometries of one kind, each with the name of its feature, which may be empty."""

    geometries: Array = field(default_factory=lambda: np.empty(0, object))
    names: Array = field(default_factory=lambda: np.empty(0, object))


@dataclass(frozen=True, slots=True)
class LifelineLayer:
    """A LifelineLayer is one reading of a layer. If that failed it is empty, and `problem` says why."""

    name: str
    lines: Named = field(default_factory=Named)
    areas: Named = field(default_factory=Named)
    problem: str = ""


def lifeline_layers(settings: Sequence[LayerSection], box: Box) -> Iterator[LifelineLayer]:
    """Yield the operator's layers, and then the shipped roads near the box."""
    for layer, name in zip(settings, layer_names(settings), strict=True):
        if layer.kind:  # A fault, a belt or a border is no lifeline.
            continue
        try:
            yield LifelineLayer(name, *_read(layer.file, layer.encoding, file_stamp(layer.file)))
        except Exception as error:  # One layer's error must not take the others with it.
            why = str(error) if isinstance(error, QuakeshadeError) else f"{layer.file}: unexpected {error!r}"
            yield LifelineLayer(name, problem=why)
    near = (roads := table("roads")).near(box)
    yield LifelineLayer(ROADS, Named(roads.lines(near), roads.names[near]))


@functools.lru_cache(32)
def _read(path: Path, encoding: str | None, _stamp: object) -> tuple[Named, Named]:
    features = read_features(path, encoding)
    geometries = np.array([feature.geometry for feature in features], object)
    names = np.array([feature.name for feature in features], object)
    geometries[list(footprint.problems(geometries))] = None
    traces, of_feature = footprint.simple_parts(geometries, shapely.GeometryType.LINESTRING)
    traces, of_trace = footprint.lines(traces)
    filled = np.flatnonzero(shapely.get_dimensions(geometries) == 2)
    return _joined(traces, names[of_feature[of_trace]]), Named(footprint.areas(geometries[filled]), names[filled])


def _joined(lines: Array, names: Array) -> Named:
    """Join the lines of one name end to end, since a GIS cuts a road at every junction."""
    if not len(lines):
        return Named()
    distinct, groups = np.unique(names, return_inverse=True)
    order = np.argsort(groups, kind="stable")
    merged = shapely.line_merge(shapely.multilinestrings(lines[order], indices=groups[order]))
    joined, of_name = shapely.get_parts(merged, return_index=True)
    return Named(joined, distinct[of_name])
