import moderngl

from monitor.arrays import Array
from monitor.render import raw
from monitor.render.canvas import Picture
from monitor.volumes.visibility import Region


class Screen:
    """A Screen holds a whole frame, which stays from one to the next, and shows it in the window if there is one."""

    def __init__(self, context: moderngl.Context, in_window: bool) -> None:
        self._context, self._in_window = context, in_window
        self._frame = raw.Framebuffer(context.texture((1, 1), 4))

    def place(self, picture: Picture, size: tuple[int, int], onto: Region) -> None:
        """Start a frame with the map in that region, and leave it in use."""
        if self._frame.size != size:
            self.release()
            self._frame = raw.Framebuffer(self._context.texture(size, 4))
        picture.whole.copy_colour(self._frame, onto=onto)

    def show(self) -> None:
        if self._in_window:
            self._frame.copy_colour(None)

    def read(self) -> Array:
        """Return the frame as RGB, top row first."""
        return self._frame.read_colour()

    def release(self) -> None:
        self._frame.release()
