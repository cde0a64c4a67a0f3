"""One file a panel. Each has a `draw(desk, ...)` that the display calls every frame."""
