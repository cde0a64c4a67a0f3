"""What the built-in layers are made of, and how they look on dark ground and on light."""

import functools
from dataclasses import dataclass, replace
from typing import NamedTuple

from monitor.config.layer import BuiltInLayer
from monitor.language import translatable
from monitor.scene.ground import CaptionKind
from monitor.scene.palette import Palette, Rgb, palette_for
from monitor.volumes.shapes import Colour, Fill, Stroke, Style


class Part(NamedTuple):
    """A Part draws a shipped table, with one look for each variant. With no look it gives only names."""

    table: str
    looks: tuple[str, ...]
    areas: bool = False
    """The table's paths are rings. A stroke then follows their outlines."""


@dataclass(frozen=True, slots=True)
class BuiltIn:
    """A BuiltIn is a layer that ships with the display. The first of its parts holds its names."""

    name: str
    parts: tuple[Part, ...]
    captions: CaptionKind | None = None
    over_shaking: bool = False
    within_km: float | None = None
    clickable: bool = True
    """A software renderer leaves it out while the camera moves."""


BUILT_IN: dict[BuiltInLayer, BuiltIn] = {
    "rivers": BuiltIn(translatable("Rivers"), (Part("rivers", ("river",)),), CaptionKind.WATER),
    "lakes": BuiltIn(
        translatable("Lakes"), (Part("lakes", ("lake",), True), Part("lakes", ("shore",), True)), CaptionKind.WATER
    ),
    "roads": BuiltIn(translatable("Main roads"), (Part("roads", ("road",)),), within_km=1500),
    "provinces": BuiltIn(
        translatable("Provinces"),
        (Part("province_names", ()), Part("province_lines", ("province",))),
        CaptionKind.REGION,
        clickable=False,
    ),
    "borders": BuiltIn(translatable("Borders"), (Part("borders", ("border", "unsettled")),), clickable=False),
    "coastlines": BuiltIn(translatable("Coastlines"), (Part("coastlines", ("coast",)),)),
    "belts": BuiltIn(
        translatable("Seismic belts (derived)"),
        (Part("belts", ("belt", "belt"), True), Part("belt_edges", ("belt edge", "core edge"))),
        CaptionKind.BELT,
        over_shaking=True,
    ),
    "faults": BuiltIn(
        translatable("Active faults"), (Part("faults", ("fault",)),), CaptionKind.FAULT, True, within_km=2500
    ),
    "plates": BuiltIn(translatable("Plate boundaries"), (Part("plates", ("plate",)),), over_shaking=True),
}
"""They are in drawing order."""
NUMBERS = {key: number - len(BUILT_IN) for number, key in enumerate(BUILT_IN)}
"""These are below zero, so that the operator's layers have the same numbers whichever are chosen."""
HATCH_PX = 1.0, 7.0
_SPARSE_HATCH_PX, _SPARSE_OPACITY = (1.0, 16.0), 0.3
_CAPTION_COLOURS = {
    CaptionKind.LAYER: ("e6e8ec", "23262b"),
    CaptionKind.FAULT: ("e3d6c4", "5a4632"),
    CaptionKind.BELT: ("c3bde0", "585088"),
    CaptionKind.REGION: ("9a9da4", "7c7f86"),
    CaptionKind.WATER: ("86a5c6", "4d7aa6"),
}


def _colour(written: str, opacity: float = 1.0) -> Colour:
    red, green, blue = bytes.fromhex(written)
    return red / 255, green / 255, blue / 255, opacity


def caption_colour(kind: CaptionKind, palette: Palette) -> Rgb:
    return _colour(_CAPTION_COLOURS[kind][palette.light])[:3]


@functools.cache
def _looks(palette: Palette) -> dict[str, Style]:
    def ink(dark: str, light: str, opacity: float = 1.0) -> Colour:
        return _colour(light if palette.light else dark, opacity)

    casing = ink("101114", "ffffff", 0.6)
    return {
        "river": Stroke((), ink("5b7ea6", "86aed2", 0.8), 1.0),
        "lake": Fill((), (*palette.water, 1.0)),
        "shore": Stroke((), ink("6485aa", "86aed2", 0.8), 0.8),
        "road": Stroke((), ink("9a968c", "a39d90", 0.4), 0.8),
        "province": Stroke((), ink("a4a7ae", "85878e", 0.6), 1.0, (5.0, 2.5)),
        "border": Stroke((), ink("bfc2c9", "62646b", 0.7), 1.2),
        "unsettled": Stroke((), ink("bfc2c9", "62646b", 0.7), 1.2, (3.0, 3.0)),
        "coast": Stroke((), ink("8fa9c4", "5c83a8", 0.9), 1.0),
        "belt": Fill((), ink("aaa3d8", "6a619e", 0.42), hatch_px=HATCH_PX),
        "belt edge": Stroke((), ink("b9b2e6", "6a619e", 0.9), 2.9, casing=casing, casing_px=0.8),
        "core edge": Stroke((), ink("aaa3d8", "6a619e", 0.6), 1.0),
        "fault": Stroke((), ink("d8c8b0", "6b543c", 0.7), 2.5, casing=casing, casing_px=0.8),
        "plate": Stroke((), ink("d8c8b0", "6b543c", 0.65), 2.9, (9.0, 3.0), casing, 0.8),
    }


_PLAIN = palette_for("standard", False)
_NAMES = {style: name for name, style in _looks(_PLAIN).items()}


def look(name: str, number: int) -> Style:
    """Return a look as a style of this layer, for dark ground. `themed` adapts it."""
    style = _looks(_PLAIN)[name]
    return replace(style, order=(number, 0, isinstance(style, Stroke), list(_NAMES).index(style)))


@functools.lru_cache(256)
def themed(style: Style, palette: Palette, sparse: bool = False) -> Style | None:
    """Return the same look in this palette, or None if the style is not one of the built-in looks.

    With `sparse`, hatching is fainter and further apart, for views in which it would lie over everything.
    """
    if not (name := _NAMES.get(replace(style, order=()))):
        return None
    style = replace(_looks(palette)[name], order=style.order)
    if sparse and isinstance(style, Fill) and style.hatch_px[1]:
        return replace(style, colour=(*style.colour[:3], _SPARSE_OPACITY), hatch_px=_SPARSE_HATCH_PX)
    return style
