"""The [store] table."""

from typing import Annotated

from platformdirs import user_data_path
from pydantic import AfterValidator, Field

from monitor.config.section import FilePath, Section

Bounds = tuple[float, float, float, float]


def checked_bounds(bounds: Bounds) -> Bounds:
    west, south, east, north = bounds
    if not (-90 <= south <= north <= 90 and abs(west) <= 360 and abs(east) <= 360):
        raise ValueError("expected west, south, east, north in degrees, with south no greater than north")
    return bounds


class Authority(Section):
    name: str = Field(min_length=1)
    """A catalogue or an agency."""
    region: Annotated[Bounds, AfterValidator(checked_bounds)] = (-180, -90, 180, 90)


class StoreSection(Section):
    path: FilePath = Field(default_factory=lambda: user_data_path("quakeshade") / "store.sqlite")
    keep_messages_days: float = Field(default=14, ge=0)
    """How long raw messages are kept. Reports and actions are kept for ever."""
    authority: tuple[Authority, ...] = ()
    """Whose solutions to prefer where, the most trusted first."""
