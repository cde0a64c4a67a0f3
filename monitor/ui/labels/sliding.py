"""Moves a layout's labels with their ground, which in a hurried frame is far quicker than laying them out again."""

import numpy as np

from monitor.ui.labels.layer import LabelLayer
from monitor.ui.map_view import MapView
from monitor.ui.widgets import Rect


def slide(laid_out: LabelLayer, layer: LabelLayer, map_view: MapView) -> None:
    """Put one layer's anchored labels and their marks in another, except those that no longer have room."""
    layer.placer.spots = laid_out.placer.spots
    if not laid_out.labels:
        return
    anchors = [laid_out.anchors[label.kind, label.subject] for label in laid_out.labels]
    pixels, seen = map_view.project(np.array([anchor.position_ecef for anchor in anchors]))
    shifts = map_view.to_points(pixels) - [anchor.point for anchor in anchors]
    marks = {mark.subject: mark for mark in laid_out.marks}
    for label, (right, down), in_sight in zip(laid_out.labels, shifts.tolist(), seen.tolist(), strict=True):
        parts = filter(None, (label, marks.get((label.kind, label.subject))))
        moved = [one._replace(box=Rect(one.box.x + right, one.box.y + down, *one.box[2:])) for one in parts]
        if in_sight and all(layer.placer.is_free(one.box) for one in moved):
            for one, kept in zip(moved, (layer.labels, layer.marks), strict=False):
                layer.placer.reserve(one.box)
                kept.append(one)
