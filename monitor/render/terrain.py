import itertools
from collections import OrderedDict

import moderngl
import numpy as np

from monitor.arrays import Array
from monitor.render import raw
from monitor.render.programs import Programs
from monitor.terrain.quadtree import TileSelection
from monitor.terrain.shading import DARK, Tones
from monitor.terrain.tile import CELLS, STRIDES, TEXELS, Tile

_SPARE_TILES = 256
_POSTS = np.arange((CELLS + 1) ** 2).reshape(CELLS + 1, CELLS + 1)
_RIM = np.r_[_POSTS[:-1, 0], _POSTS[-1, :-1], _POSTS[:0:-1, -1], _POSTS[0, :0:-1]]
"""The rim runs anticlockwise. A copy of it follows the posts, as the skirt's lower edge."""


def _indices(stride: int) -> Array:
    posts = _POSTS[::stride, ::stride]
    north_west, north_east, south_west, south_east = posts[:-1, :-1], posts[:-1, 1:], posts[1:, :-1], posts[1:, 1:]
    ground = np.stack([north_west, south_west, south_east, north_west, south_east, north_east], axis=-1)
    top, hem = _RIM[::stride], _POSTS.size + np.arange(len(_RIM))[::stride]
    skirt = np.c_[top, hem, np.roll(hem, -1), top, np.roll(hem, -1), np.roll(top, -1)]
    return np.r_[ground.ravel(), skirt.ravel()].astype(np.uint16)


class TerrainPainter:
    """A TerrainPainter draws the quadtree's tiles, and keeps the recently drawn ones on the GPU."""

    def __init__(self, programs: Programs) -> None:
        self._context, self._programs, self._tones = programs.context, programs, DARK
        row, column = np.divmod(np.r_[_POSTS.ravel(), _RIM], CELLS + 1)
        texels = (np.c_[column, row] * TEXELS / CELLS + 0.5) / (TEXELS + 1)
        outward = np.c_[(column == CELLS) * 1 - (column == 0), (row == 0) * 1 - (row == CELLS), np.ones(len(row))]
        outward[: _POSTS.size] = 0
        self._posts = self._context.buffer(np.c_[texels, outward].astype(np.float32))
        meshes = [_indices(stride) for stride in STRIDES]
        firsts = itertools.accumulate(map(len, meshes), initial=0)
        self._ranges = {stride: (len(mesh), next(firsts)) for stride, mesh in zip(STRIDES, meshes, strict=True)}
        self._indices = self._context.buffer(np.concatenate(meshes))
        self._uploaded = OrderedDict[
            Tile, tuple[moderngl.VertexArray, moderngl.Buffer, *tuple[moderngl.Texture, ...]]
        ]()

    def draw(self, selection: TileSelection, tones: Tones) -> None:
        if tones != self._tones:
            self._tones = tones
            self._keep(0)
        raw.for_terrain()
        for drawn in selection.tiles:
            if drawn.tile not in self._uploaded:
                self._upload(drawn.tile)
            self._uploaded.move_to_end(drawn.tile)
            array, _, *pictures = self._uploaded[drawn.tile]
            for unit, picture in enumerate(pictures):
                picture.use(unit)
            array.program["skirt_m"].value = drawn.skirt_m
            array.render(moderngl.TRIANGLES, *self._ranges[drawn.stride])
        self._keep(len(selection.tiles) + _SPARE_TILES)

    def _upload(self, tile: Tile) -> None:
        steps = np.dstack([tile.position_steps, tile.rises_m.view(np.int32)]).reshape(-1, 6)
        positions = self._context.buffer(np.r_[steps, steps[_RIM]])
        parts = np.split(tile.texels, tile.texels.shape[-1] // 4, axis=-1)
        pictures = [self._context.texture(part.shape[:2], 4, np.ascontiguousarray(part)) for part in parts]
        for picture in pictures:
            picture.repeat_x = picture.repeat_y = False
        program = self._programs.get("terrain", "imagery" if pictures[1:] else "terrain", self._tones)
        if pictures[1:]:
            program["imagery"].value = 1
        content = [(positions, "3i 3f", "steps", "rise"), (self._posts, "2f 3f", "post", "hem")]
        array = self._context.vertex_array(program, content, self._indices, index_element_size=2)
        self._uploaded[tile] = array, positions, *pictures

    def _keep(self, count: int) -> None:
        while len(self._uploaded) > count:
            for resource in self._uploaded.popitem(last=False)[1]:
                resource.release()

    def release(self) -> None:
        self._keep(0)
        self._posts.release()
        self._indices.release()
