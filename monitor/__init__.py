"""The monitor: store, scene, terrain, volumes, renderer, window and commands."""

import sys

GET_OPENGL = "install a graphics driver, or Mesa"
if sys.platform == "linux":
    GET_OPENGL += ": apt-get install libegl1 libgl1 libgl1-mesa-dri"
