"""The monitor: store, scene, terrain, volumes, renderer, window and commands."""

GET_OPENGL = "install a graphics driver, or Mesa: apt-get install libegl1 libgl1 libgl1-mesa-dri"
