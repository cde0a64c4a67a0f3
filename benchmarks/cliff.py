"""A line of fixed ground width beside one of ours, on a cliff of the Longmen Shan, with their widths on the screen.

    python -m benchmarks.cliff DEM OUT.png

DEM is a 30 m grid that holds 103.57E 31.29N, such as SRTM GL1.
"""

import sys
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from scipy.spatial import KDTree

from monitor.render.context import open_context
from monitor.terrain.dem import Dem
from monitor.terrain.quadtree import Quadtree
from monitor.terrain.relief import Relief
from monitor.volumes.shapes import Fill, Shape, Stroke
from monitor.volumes.strip import strip
from tests.support import oracle
from tests.support.gl import Stage

CLIFF, RANGE_M, HEADING, PITCH = (103.5656, 31.2933), 2200, 45, -18
SIZE, WIDTH_PX, COLOUR, STRETCH_PX = (640, 420), 4, (1, 0.85, 0.2, 1), 12
TRACE = shapely.LineString([(103.5575, 31.2975), CLIFF, (103.5715, 31.2855)])


def widths_px(shot) -> np.ndarray:
    """The painted area beside each stretch of the line that is wholly in sight, over the stretch's length."""
    _, screen, _, in_sight = oracle.line_on_screen(shot, oracle.along(TRACE))
    steps = np.linalg.norm(np.diff(screen, axis=0, append=screen[-1:]), axis=1)
    stretch, covered = (steps.cumsum() // STRETCH_PX).astype(int), oracle.coverage(shot, COLOUR)
    nearest = KDTree(screen).query(np.argwhere(covered > 0)[:, ::-1])[1]
    widths = np.bincount(stretch[nearest], covered[covered > 0], stretch[-1] + 1) / np.bincount(stretch, steps)
    return widths[1:-1][np.bincount(stretch, ~in_sight)[1:-1] == 0]


def main(dem: Path, output: Path) -> None:
    _window, context = open_context()
    stage = Stage(context, Quadtree(Relief([Dem(dem)])))
    ground_width_m = WIDTH_PX * RANGE_M / (SIZE[0] / 2 / np.tan(np.radians(30)))
    methods = {
        f"Fixed ground width, {ground_width_m:.0f} m": Shape(strip(TRACE, ground_width_m), Fill((0,), COLOUR)),
        f"Quakeshade, {WIDTH_PX} px": Shape(TRACE, Stroke((0,), COLOUR, WIDTH_PX)),
    }
    figure = Image.new("RGB", (2 * SIZE[0] + 8, SIZE[1]), "white")
    for number, (name, shape) in enumerate(methods.items()):
        stage.put(shape)
        shot = stage.shoot(stage.over(*CLIFF, RANGE_M, HEADING, PITCH), SIZE)
        widths, left = widths_px(shot), number * (SIZE[0] + 8)
        print(f"{name}: {widths.min():.1f} to {widths.max():.1f} px, median {np.median(widths):.1f}, n={len(widths)}")
        figure.paste(Image.fromarray(shot.picture), (left, 0))
        ImageDraw.Draw(figure).text((left + 12, 10), name, "white", ImageFont.load_default(20))
    figure.save(output, optimize=True)
    stage.terrain.close()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
