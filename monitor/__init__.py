"""The monitor: store, scene, terrain, volumes, renderer, window and commands."""
