"""Random keys, clicks, drags and turns of the wheel in the real window, and what the display holds meanwhile.

    python -m benchmarks.random_input [--inputs 3000] [--seed 1] [COMMAND...]

The command is `demo` unless another is given. Every key but Ctrl+Q is pressed. A seed gives the same inputs, though
not at the same moments of the replay. It needs Linux and Xvfb. The status is 1 if any part of the display failed, or
if memory, open files, threads or GL objects kept growing.
"""

import argparse
import logging
import os
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyglet

from benchmarks.growth import GL_OBJECTS, Figures, family, gl_objects, growth, held_by
from monitor import cli
from tests.support.screen import x_server

SIZE = 1280, 720
SAMPLES = 80
_MOTIONS = {"Left": "LEFT", "Right": "RIGHT", "Up": "UP", "Down": "DOWN", "Backspace": "BACKSPACE"}
_MOTIONS |= {"Delete": "DELETE", "PageUp": "PREVIOUS_PAGE", "PageDown": "NEXT_PAGE"}


class Hands:
    """Gives the window one input before each of its turns, as the window system would."""

    def __init__(self, inputs: int, seed: int) -> None:
        self.done, self.samples = 0, list[Figures]()
        self._inputs, self._dice = inputs, random.Random(seed)
        self._x_server = set(family(os.getpid())[1:])

    def act(self, _elapsed_s: float) -> None:
        from monitor.ui import keys

        [window] = pyglet.app.windows
        if self.done == self._inputs:
            return window.dispatch_event("on_close")
        if self.done % max(self._inputs // SAMPLES, 1) == 0:
            figures = held_by(*set(family(os.getpid())) - self._x_server) | {GL_OBJECTS: gl_objects()}
            self.samples.append(figures)
            print(f"{self.done:6}", *(f"{name} {value:.0f};" for name, value in figures.items()), file=sys.stderr)
        self.done += 1
        if self._dice.random() < 0.6:
            # Without more of Esc, most keys would only be typed into a dialog.
            choices = sorted({*keys.ACTIONS, keys.ACKNOWLEDGE} - {"Ctrl+Q"}) + ["Esc"] * 8
            self._press(window, self._dice.choice(choices))
        else:
            self._point(window)

    def _press(self, window: Any, chord: str) -> None:
        key = pyglet.window.key
        if len(chord) == 1:
            return window.dispatch_event("on_text", chord)
        *held, name = chord.split("+")
        if name in _MOTIONS:
            event = "on_text_motion_select" if held else "on_text_motion"
            return window.dispatch_event(event, getattr(key, f"MOTION_{_MOTIONS[name]}"))
        symbol = getattr(key, "ESCAPE" if name == "Esc" else "_" * name.isdigit() + name.upper())
        window.dispatch_event("on_key_press", symbol, sum(getattr(key, f"MOD_{one.upper()}") for one in held))

    def _point(self, window: Any) -> None:
        dice, mouse, send = self._dice, pyglet.window.mouse, window.dispatch_event
        start, end = ((int(dice.random() * window.width), int(dice.random() * window.height)) for _ in range(2))
        gesture = dice.choice(["click", "click", "click", "drag", "turn", "wheel"])
        send("on_mouse_motion", *start, 0, 0)
        if gesture == "wheel":
            return send("on_mouse_scroll", *start, 0, dice.randint(-6, 6))
        button, end = mouse.RIGHT if gesture == "turn" else mouse.LEFT, start if gesture == "click" else end
        send("on_mouse_press", *start, button, 0)
        if end != start:
            send("on_mouse_drag", *end, 0, 0, button, 0)
        send("on_mouse_release", *end, button, 0)


class Failures(logging.Handler):
    """Keeps each failure that the display logs and goes on from."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self.found.append(record.getMessage())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--inputs", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="Quakeshade's arguments, such as `demo tohoku`")
    given = parser.parse_args()
    logging.getLogger("monitor").addHandler(failures := Failures())
    with tempfile.TemporaryDirectory() as folder, x_server(SIZE) as display:
        os.environ |= {"DISPLAY": display} | {f"XDG_{kind}_HOME": folder for kind in ("DATA", "STATE", "CONFIG")}
        config = Path(folder, "room.toml")
        config.write_text('alarms.sound = false\ndisplay = { output = "output", keep_awake = false }\n')
        hands = Hands(given.inputs, given.seed)
        pyglet.clock.schedule_interval(hands.act, 1 / 60)
        status = cli.main([*(given.command or ["demo"]), "--config", str(config), "--debug"])
    print(f"{hands.done:,} inputs")
    ended = [f"the display ended with status {status} after {hands.done} inputs"] * (hands.done < given.inputs)
    sys.exit("\n".join([*ended, *dict.fromkeys(failures.found), *growth(hands.samples)]) or None)


if __name__ == "__main__":
    main()
