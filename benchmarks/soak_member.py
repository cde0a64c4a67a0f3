"""The `quakeshade` command, with a clock that the soak can step and a count of its GL objects.

An ingest process imports its parent's main module, and so gets the same clock.
"""

import os
import sys
import time
from pathlib import Path

from benchmarks.growth import gl_objects
from monitor.clock import WallClock

STEP = Path(os.environ["SOAK_CLOCK"])
"""A link whose target is the number of seconds to add."""
WallClock.now = lambda _: time.time() + float(str(STEP.readlink()))  # type: ignore[method-assign]

REST_S = 0.25
"""The window rests for so long between its turns, or a software driver would take every core that there is."""


def count_gl_objects(_elapsed_s: float) -> None:
    with STEP.with_suffix(".gl").open("a") as file:
        print(gl_objects(), file=file)


if __name__ == "__main__":
    from monitor.cli import main

    if "live" in sys.argv:
        import pyglet

        pyglet.clock.schedule_interval(count_gl_objects, 10)
        pyglet.clock.schedule_interval(lambda _elapsed_s: time.sleep(REST_S), 0.01)
    sys.exit(main())
