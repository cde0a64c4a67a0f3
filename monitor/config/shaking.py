"""The [shaking] table: which model estimates shaking, and where."""

from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field

from monitor.config.section import Section

ModelName = Literal[
    "mmi",  # allen2012, or atkinson2014 below its range
    "allen2012",
    "atkinson2014",
    "china-east",
    "china-moderate",
    "china-tibet",
    "china-xinjiang",
    "jma",
]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Vs30 = Annotated[float, Field(ge=100, le=1500)]


def _south_first(bounds: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if bounds[1] >= bounds[3]:
        raise ValueError("expected [west, south, east, north], with south below north")
    return bounds


class RegionSection(Section):
    bounds: Annotated[tuple[Longitude, Latitude, Longitude, Latitude], AfterValidator(_south_first)]
    """West, south, east, north. West exceeds east across the antimeridian."""
    model: ModelName | None = None
    strike_deg: float | None = Field(default=None, ge=0, le=360)
    """For events whose reports give none."""
    vs30: Vs30 | None = None

    def holds(self, longitude: float, latitude: float) -> bool:
        west, south, east, north = self.bounds
        width = east - west if west <= east else east - west + 360
        return south <= latitude <= north and (longitude - west) % 360 <= width


class Local(NamedTuple):
    model: ModelName
    strike_deg: float | None
    vs30: float


class ShakingSection(Section):
    estimates: bool = True
    model: ModelName = "mmi"
    vs30: Vs30 = 400.0
    region: tuple[RegionSection, ...] = ()

    def at(self, longitude: float, latitude: float) -> Local:
        """Each setting comes from the first region that holds the epicentre and gives it."""
        regions = [region for region in self.region if region.holds(longitude, latitude)]
        return Local(
            next((region.model for region in regions if region.model), self.model),
            next((region.strike_deg for region in regions if region.strike_deg is not None), None),
            next((region.vs30 for region in regions if region.vs30), self.vs30),
        )
