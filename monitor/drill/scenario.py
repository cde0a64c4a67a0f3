"""What happens in a drill. docs/drills.md describes the file."""

import math
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from feeds.errors import QuakeshadeError
from feeds.formats.values import text
from feeds.report import Report
from feeds.tsunami import Instruction, TsunamiArea, TsunamiMessage
from monitor.config.section import Section
from monitor.config.shaking import Latitude, Longitude
from monitor.config.sites import Site
from monitor.drill.warning import AGENCY, CATALOG, simulated_warning

Seconds = Annotated[float, Field(ge=0, le=86400)]
Magnitude = Annotated[float, Field(ge=0, le=10)]
Depth = Annotated[float, Field(ge=0, le=700)]


class Revision(Section):
    """A Revision is one written report of an earthquake. What it leaves out is as the earthquake has it."""

    after_s: Seconds
    magnitude: Magnitude | None = None
    longitude: Longitude | None = None
    latitude: Latitude | None = None
    depth_km: Depth | None = None


class Earthquake(Section):
    """An Earthquake is one that happens in a drill, with the reports that describe it."""

    at_s: Seconds = 0
    longitude: Longitude
    latitude: Latitude
    magnitude: Magnitude
    depth_km: Depth = 10
    strike_deg: float | None = Field(default=None, ge=0, le=360)
    place: str = ""
    revision: tuple[Revision, ...] = ()
    cancel_after_s: Seconds | None = None

    @model_validator(mode="after")
    def _is_reported_first(self) -> Self:
        if len(warnings := self.warnings(1, 0)) == 1 and warnings[0].cancelled:
            raise ValueError("expected cancel_after_s to come after the first report")
        return self

    def truth(self, number: int, start: float) -> Report:
        source = self.model_dump(include={"longitude", "latitude", "magnitude", "depth_km", "strike_deg", "place"})
        return Report(catalog=CATALOG, event_id=f"drill-{number}", origin_time=start + self.at_s, **source)

    def warnings(self, number: int, start: float) -> list[Report]:
        """Return its early warnings, each with the moment at which it is sent as its `updated_time`."""
        truth, origin = self.truth(number, start), start + self.at_s
        written = [
            replace(
                truth,
                serial=serial,
                updated_time=origin + revision.after_s,
                final=serial == len(self.revision),
                **revision.model_dump(exclude={"after_s"}, exclude_none=True),
            )
            for serial, revision in enumerate(sorted(self.revision, key=lambda revision: revision.after_s), 1)
        ]
        reports = written or simulated_warning(truth)
        if self.cancel_after_s is not None:
            end = origin + self.cancel_after_s
            reports = [report for report in reports if (report.updated_time or 0) < end]
            serial = len(reports) + 1
            reports.append(Report(catalog=CATALOG, event_id="", serial=serial, updated_time=end, cancelled=True))
        return [replace(report, event_id=truth.event_id, agency=AGENCY, warning=True) for report in reports]


class SimulatedTsunami(Section):
    """A SimulatedTsunami is one message of a drill's tsunami warning. Each replaces the one before it."""

    at_s: Seconds
    level: Literal["watch", "advisory", "warning", "major", "cancelled"] = "warning"
    areas: tuple[str, ...] = Field(default=(), max_length=100)
    """These are names. Those of JMA's forecast regions are placed on the map."""
    polygon: tuple[tuple[Longitude, Latitude], ...] = ()
    """This is the outline of the first area."""
    instruction: str = ""

    @model_validator(mode="after")
    def _has_an_outline(self) -> Self:
        if 0 < len(self.polygon) < 3:
            raise ValueError("expected a polygon of three corners or more")
        return self

    def message(self, start: float) -> Report:
        message = TsunamiMessage(series="tsunami")
        if self.level != "cancelled":
            first, *others = (TsunamiArea(name=text(name), level=self.level) for name in self.areas or [""])
            areas = replace(first, rings=(self.polygon,) if self.polygon else ()), *others
            instructions = (Instruction(self.level, "en", text(self.instruction)),) if self.instruction else ()
            message = replace(message, areas=areas, instructions=instructions)
        sent, cancelled = start + self.at_s, self.level == "cancelled"
        return Report(
            catalog=CATALOG, event_id="tsunami", agency=AGENCY, updated_time=sent, cancelled=cancelled, tsunami=message
        )


class Outage(Section):
    """An Outage is a period in which the drill's feed is down."""

    at_s: Seconds
    duration_s: Annotated[Seconds, Field(gt=0)]


class Scenario(Section):
    """A Scenario lists the earthquakes, tsunami messages and outages of a drill, timed from its start."""

    name: str = "Drill"
    earthquake: tuple[Earthquake, ...] = Field(default=(), max_length=1000)
    tsunami: tuple[SimulatedTsunami, ...] = Field(default=(), max_length=1000)
    outage: tuple[Outage, ...] = Field(default=(), max_length=1000)
    site: tuple[Site, ...] = Field(default=(), max_length=1000)
    """These stand in where the room has no sites of its own."""

    @model_validator(mode="after")
    def _is_eventful(self) -> Self:
        if not (self.earthquake or self.tsunami or self.outage):
            raise ValueError("expected an [[earthquake]], a [[tsunami]] or an [[outage]]")
        return self

    @classmethod
    def at(cls, longitude: float, latitude: float, magnitude: float, depth_km: float = 10, place: str = "") -> Self:
        """Make a scenario of one earthquake, which happens as the drill starts."""
        source = {"longitude": math.remainder(longitude, 360), "latitude": latitude, "depth_km": depth_km}
        return cls._checked({"earthquake": [{**source, "magnitude": magnitude, "place": place}]}, "the scenario")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls._checked({"name": path.stem} | tomllib.loads(path.read_text("utf-8-sig")), str(path))
        except OSError as error:
            raise QuakeshadeError(f"{path}: {error.strerror}; check the scenario's path") from None
        except (ValueError, RecursionError) as error:
            raise QuakeshadeError(f"{path}: not a scenario in TOML and UTF-8: {error}") from None

    @classmethod
    def _checked(cls, tables: dict[str, Any], source: str) -> Self:
        try:
            return cls.model_validate(tables)
        except ValidationError as error:
            first = error.errors()[0]
            key = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
            reason = "no such key" if first["type"] == "extra_forbidden" else first["msg"].removeprefix("Value error, ")
            raise QuakeshadeError(": ".join(filter(None, (source, key, reason)))) from None
