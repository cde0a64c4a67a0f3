import struct

import moderngl
import numpy as np

import shaders
from monitor.terrain.bounds import Depth
from monitor.terrain.camera import Viewport
from monitor.terrain.ellipsoid import EQUATORIAL_RADIUS_M, STEPS_PER_METRE, to_steps
from monitor.terrain.shading import Tones

_VIEW_BLOCK = struct.Struct("3f4x 3f4x 3f4x 3i4x 3f4x 2f 5f 4x")
_FURTHEST_ORIGIN_M = EQUATORIAL_RADIUS_M + 2e6
"""From here, the difference to any ground still fits an int32."""


class Programs:
    """Programs compiles each pair of shaders once, and holds the view that they all share."""

    def __init__(self, context: moderngl.Context) -> None:
        self.context = context
        self.epoch = 0
        """A painter may trust a picture that it has kept only while this stays the same."""
        self._view = context.buffer(reserve=_VIEW_BLOCK.size)
        self._programs: dict[tuple[str, str, Tones | None], moderngl.Program] = {}

    def get(self, vertex: str, fragment: str, tones: Tones | None = None) -> moderngl.Program:
        """Return a program. Tones are compiled in, since llvmpipe fetches a uniform for every eight pixels."""
        if (key := (vertex, fragment, tones)) not in self._programs:
            constants = {name: f"vec3{colour}" for name, colour in tones._asdict().items()} if tones else {}
            sources = shaders.source(f"{vertex}.vert"), shaders.source(f"{fragment}.frag", **constants)
            self._programs[key] = self.context.program(*sources)
        return self._programs[key]

    def set_view(self, view: Viewport, depth: Depth) -> None:
        origin = to_steps(view.eye * min(1, _FURTHEST_ORIGIN_M / float(np.linalg.norm(view.eye))))
        eye = view.eye - origin / STEPS_PER_METRE
        numbers = *view.size, view.focal_px, depth.near_m, depth.slack_m, depth.slack_per_metre, view.exaggeration
        self._view.write(_VIEW_BLOCK.pack(*view.axes.T.ravel(), *origin, *eye, *numbers))
        self._view.bind_to_uniform_block(0)

    def release(self) -> None:
        for resource in (self._view, *self._programs.values()):
            resource.release()
