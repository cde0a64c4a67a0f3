"""In a hurried frame the base map's names move with their ground, which is far quicker than laying them out again."""

import numpy as np

from monitor.ui.labels.layer import LabelLayer
from monitor.ui.map_view import MapView
from monitor.ui.widgets import Rect


def slide(laid_out: LabelLayer, layer: LabelLayer, map_view: MapView) -> float:
    """Put one layer's anchored labels and their marks in another, and return the share of them that still had room."""
    if not (labels := [label for label in laid_out.labels if (label.kind, label.subject) in laid_out.anchors]):
        return 1.0
    layer.placer.spots |= {name: laid_out.placer.spots[name] for name in laid_out.anchors}
    anchors, before = [laid_out.anchors[label.kind, label.subject] for label in labels], len(layer.labels)
    pixels, seen = map_view.project(np.array([anchor.position_ecef for anchor in anchors]))
    shifts = map_view.to_points(pixels) - [anchor.point for anchor in anchors]
    marks = {mark.subject: mark for mark in laid_out.marks}
    for label, (right, down), in_sight in zip(labels, shifts.tolist(), seen.tolist(), strict=True):
        parts = filter(None, (label, marks.get((label.kind, label.subject))))
        moved = [one._replace(box=Rect(one.box.x + right, one.box.y + down, *one.box[2:])) for one in parts]
        if in_sight and all(layer.placer.is_free(one.box) for one in moved):
            for one, kept in zip(moved, (layer.labels, layer.marks), strict=False):
                layer.placer.reserve(one.box)
                kept.append(one)
    return (len(layer.labels) - before) / len(labels)
