import zoneinfo
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from monitor.config.section import FilePath, Section
from monitor.config.store import Bounds, checked_bounds

Language = Literal["en", "zh"]
PaletteName = Literal["standard", "colour-blind"]
ThemeName = Literal["dark", "light"]
InterfaceScale = Annotated[float, Field(ge=0.5, le=2)]


def _known_zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except (ValueError, OSError, zoneinfo.ZoneInfoNotFoundError):
        raise ValueError(f"expected a time zone such as Asia/Shanghai, not {name!r}") from None
    return name


class DisplaySection(Section):
    """The [display] table sets up the window. What the operator changes there is remembered, and then comes first."""

    operator: str | None = None
    """Actions are logged under this name, or by default under the account's."""
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    home: Annotated[Bounds, AfterValidator(checked_bounds)] | None = None
    """A watch opens on this box, the overview shows it, and a wall rests on it."""
    language: Language = "en"
    palette: PaletteName = "standard"
    theme: ThemeName = "dark"
    wall: bool = False
    """The map fills the screen, and a warning takes a band across it."""
    scale: InterfaceScale = 1.0
    fullscreen: bool = False
    monitor: int = Field(default=1, ge=1)
    wall_monitor: int | None = Field(default=None, ge=1)
    """A second window shows the wall on this monitor, beside the desk on `monitor`."""
    keep_awake: bool = True
    """A live watch or a wall holds off the screen saver, display sleep and suspend."""
    history_hours: float = Field(default=24.0, gt=0, le=24 * 366)
    """A live display shows an event for this long, and can be rewound this far."""
    output: FilePath | None = None
    """Screenshots and reports go to this folder, or by default to the working directory."""
