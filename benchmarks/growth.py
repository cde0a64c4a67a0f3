"""What a process holds, and whether that keeps growing. It needs Linux."""

import ctypes
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

Figures = dict[str, float]

MEMORY, FILES, THREADS, GL_OBJECTS, BLOCKS = "memory, MB", "open files", "threads", "GL objects", "Python blocks"
GROWTH = {MEMORY: 1.05, FILES: 1.2, THREADS: 1.5, GL_OBJECTS: 1.1, BLOCKS: 1.01}
"""How far the last quarter's level may lie above the higher of the two before it."""
_NAMES_AHEAD = 2000


def family(pid: int) -> list[int]:
    """List a process and all its descendants."""
    children: list[str] = []
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                children += (thread / "children").read_text().split()
    return [pid, *(one for child in children for one in family(int(child)))]


def held_by(*pids: int) -> Figures:
    """Add up what these processes hold. One that has just ended holds nothing."""
    figures = dict.fromkeys((MEMORY, FILES, THREADS), 0.0)
    for process in (Path(f"/proc/{pid}") for pid in pids):
        with suppress(OSError, KeyError):
            status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
            figures[MEMORY] += int(status["VmRSS"].split()[0]) / 1024
            figures[FILES] += len(list((process / "fd").iterdir()))
            figures[THREADS] += int(status["Threads"])
    return figures


def gl_objects() -> int:
    """Count the current context's objects by asking the driver, so that ImGui's and pyglet's count too.

    A driver gives out either the lowest free name or the next one, so a new name shows how far to look.
    """
    from pyglet import gl

    count = sum(map(gl.glIsProgram, range(1, _NAMES_AHEAD + (program := gl.glCreateProgram())))) - 1
    gl.glDeleteProgram(program)
    for kind in "Buffer", "Texture", "VertexArray", "Framebuffer", "Renderbuffer":
        getattr(gl, f"glGen{kind}s")(1, ctypes.byref(name := gl.GLuint()))
        getattr(gl, f"glDelete{kind}s")(1, ctypes.byref(name))
        count += sum(map(getattr(gl, f"glIs{kind}"), range(1, name.value + _NAMES_AHEAD)))
    return count


def growth(samples: list[Figures]) -> Iterator[str]:
    """Print the levels of the four quarters of these evenly spaced samples, and yield whatever kept growing.

    A level is the lower quartile, which a leak raises and a passing job, such as writing a report, does not.
    """
    for name in samples[-1]:
        parts = (samples[len(samples) * at // 4 : len(samples) * (at + 1) // 4] for at in range(4))
        quarters = [sorted(one.get(name, 0) for one in part)[len(part) // 4] for part in parts]
        most = max(one.get(name, 0) for one in samples)
        print(f"  {name:14}", *(f"{level:9,.0f}" for level in quarters), f" (by quarter; at most {most:,.0f})")
        if quarters[3] > max(quarters[1:3]) * GROWTH[name]:
            yield f"{name} grew from {quarters[2]:,.0f} to {quarters[3]:,.0f}"
