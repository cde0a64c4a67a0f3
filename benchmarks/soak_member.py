"""The `quakeshade` command, with a clock that the soak can step and a count of its GL objects.

An ingest process imports its parent's main module, and so gets the same clock.
"""

import os
import sys
import time
from pathlib import Path

from monitor.clock import WallClock

STEP = Path(os.environ["SOAK_CLOCK"])
"""A link whose target is the number of seconds to add."""
WallClock.now = lambda _: time.time() + float(str(STEP.readlink()))  # type: ignore[method-assign]

MOST_NAMES = 20_000


def count_gl_objects(_elapsed_s: float) -> None:
    from pyglet import gl

    kinds = gl.glIsBuffer, gl.glIsTexture, gl.glIsVertexArray, gl.glIsFramebuffer, gl.glIsRenderbuffer, gl.glIsProgram
    names = [name for kind in kinds for name in range(1, MOST_NAMES) if kind(name)]
    assert max(names) < MOST_NAMES / 2, "there may be objects beyond those counted"
    with STEP.with_suffix(".gl").open("a") as file:
        print(len(names), file=file)


if __name__ == "__main__":
    from monitor.cli import main

    if "live" in sys.argv:
        import pyglet

        pyglet.clock.schedule_interval(count_gl_objects, 20)
    sys.exit(main())
