"""Keys, in the order they were pressed, to the actions or to the field being typed in.

One key is dealt with a frame. A key that opens a dialog has therefore done so before the next is looked at,
however quickly they were typed and however slow the frame.
"""

from collections import deque
from collections.abc import Callable

from imgui_bundle import imgui

from monitor.ui import keys
from monitor.ui.desk import Desk

_FOR_TYPING = {
    "Tab": imgui.Key.tab,
    "Left": imgui.Key.left_arrow,
    "Right": imgui.Key.right_arrow,
    "Up": imgui.Key.up_arrow,
    "Down": imgui.Key.down_arrow,
    "Home": imgui.Key.home,
    "End": imgui.Key.end,
    "Delete": imgui.Key.delete,
    "Backspace": imgui.Key.backspace,
    "Enter": imgui.Key.enter,
    "Esc": imgui.Key.escape,
    **{letter.upper(): getattr(imgui.Key, letter) for letter in "acvxz"},
}
_FRAMES_TO_FOCUS = 4


class Keyboard:
    def __init__(self, desk: Desk, attempt: Callable[..., object]) -> None:
        self._desk, self._attempt = desk, attempt
        self.waiting: deque[str] = deque()
        """Characters as typed, and names such as `Ctrl+F`."""
        self._settling = 0

    def deal(self) -> None:
        """Before each frame."""
        desk, io = self._desk, imgui.get_io()
        self._settling = max(self._settling - 1, 0)
        while self.waiting and not self._settling:
            key = self.waiting.popleft()
            if len(key) == 1 and io.want_text_input:
                io.add_input_characters_utf8(key)
                continue
            *held, name = key.split("+") if len(key) > 1 else [""]
            for_panels = name in _FOR_TYPING and bool(io.want_text_input or desk.dialog)
            if for_panels:
                presses = [
                    (imgui.Key.mod_ctrl, "Ctrl" in held),
                    (imgui.Key.mod_shift, "Shift" in held),
                    (_FOR_TYPING[name], True),
                ]
                for pressed, down in presses + [(pressed, False) for pressed, _ in reversed(presses)]:
                    io.add_key_event(pressed, down)
            dialog = desk.dialog
            if (not for_panels or name == "Esc") and (deed := keys.deed_of(key.lower() if len(key) == 1 else key)):
                self._attempt("controls", deed, desk)
            moves_focus = (
                desk.dialog is not dialog or key == "Ctrl+F" or (for_panels and name in ("Enter", "Esc", "Tab"))
            )
            self._settling = _FRAMES_TO_FOCUS if moves_focus else 1
