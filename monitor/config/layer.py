"""A [[layer]] table, and how a layer's features look."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from monitor.config.section import FilePath, Section


def _rgb(text: object) -> tuple[int, ...]:
    match = re.fullmatch(r"#?([0-9a-f]{3}|[0-9a-f]{6})", str(text).strip().lower())
    if not match:
        raise ValueError(f"expected a colour such as #ff8800, not {text!r}")
    return tuple(bytes.fromhex(match[1] if len(match[1]) == 6 else "".join(2 * digit for digit in match[1])))


def _dashes(value: object) -> object:
    lengths = re.findall(r"[^\s,]+", value) if isinstance(value, str) else value
    return [*lengths, *lengths] if isinstance(lengths, list) and len(lengths) == 1 else lengths


Rgb = Annotated[tuple[int, int, int], BeforeValidator(_rgb)]
Opacity = Annotated[float, Field(ge=0, le=1)]
Pixels = Annotated[float, Field(ge=0, le=200)]


class Look(Section):
    """The names are simplestyle's, with four of our own at the end. What is not set comes from further out."""

    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))

    fill: Rgb | None = None
    fill_opacity: Opacity | None = None
    stroke: Rgb | None = None
    stroke_opacity: Opacity | None = None
    stroke_width: Pixels | None = None
    marker_color: Rgb | None = None
    marker_size: Literal["small", "medium", "large"] | None = None
    stroke_dasharray: Annotated[tuple[Pixels, Pixels], BeforeValidator(_dashes)] | None = None
    width_km: float | None = Field(default=None, gt=0, le=2000)
    """Makes a line a strip of this ground width."""
    radius_km: float | None = Field(default=None, gt=0)
    """Makes a point a disc."""
    z_index: int | None = None


class LayerSection(Look):
    file: FilePath
    name: str = ""
    by: str = ""
    """The attribute whose value chooses among `styles`."""
    styles: dict[str, Look] = Field(default_factory=dict)
    within_km: float | None = Field(default=None, gt=0)
    """Shown only from this range or nearer."""


BuiltInLayer = Literal["belts", "faults", "plates", "coastlines"]


class MapSection(Section):
    built_in: tuple[BuiltInLayer, ...] = ("belts", "faults", "plates", "coastlines")
