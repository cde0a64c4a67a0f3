"""The [display] table. What the operator changes in the window is remembered, and then comes first."""

import zoneinfo
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from monitor.config.section import FilePath, Section

Language = Literal["en", "zh"]
PaletteName = Literal["standard", "colour-blind"]
InterfaceScale = Annotated[float, Field(ge=0.5, le=2)]


def _known_zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except (ValueError, OSError, zoneinfo.ZoneInfoNotFoundError):
        raise ValueError(f"expected a time zone such as Asia/Shanghai, not {name!r}") from None
    return name


class DisplaySection(Section):
    operator: str | None = None
    """The name in the log. By default, the account's."""
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    language: Language = "en"
    palette: PaletteName = "standard"
    scale: InterfaceScale = 1.0
    fullscreen: bool = False
    monitor: int = Field(default=1, ge=1)
    history_hours: float = Field(default=24.0, gt=0, le=24 * 366)
    """How long a live display shows an event, and how far it can be rewound."""
    output: FilePath | None = None
    """The folder for screenshots and reports. By default, the working directory."""
