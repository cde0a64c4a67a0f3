"""What an intensity model is given, and what it must say about itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf

from monitor.language import Phrase
from monitor.seismology.fields import Field
from monitor.seismology.geodesy import Plane
from monitor.seismology.rupture import Rupture
from monitor.seismology.scales import Scale


@dataclass(frozen=True, slots=True, kw_only=True)
class Source:
    epicentre: Plane
    depth_km: float
    """Never negative."""
    magnitude: float
    is_moment_magnitude: bool
    """Otherwise a model takes the magnitude for the type it was fitted to."""
    strike_deg: float | None
    rupture: Rupture | None
    """A supplied one, never our estimate."""
    vs30: float
    """Of the ground everywhere, in m/s."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Model:
    name: str
    scale: Scale
    field: Callable[[Source], Field]
    assumptions: Callable[[Source], Iterator[str]]
    """Sentences for the operator."""
    magnitudes: tuple[float, float] = (-inf, inf)
    deepest_km: float = 35.0
    """The crustal models name no depth, so the default is the base of iasp91's crust."""
    farthest_km: float = 300.0
    """Only Allen 2012 publishes a distance, so the default is that one."""

    def caveats(self, source: Source) -> Iterator[str]:
        smallest, largest = self.magnitudes
        if source.magnitude < smallest:
            yield Phrase(
                "M{:g} is below the range of {}, which starts at M{:g}.", source.magnitude, self.name, smallest
            )
        if source.magnitude > largest:
            yield Phrase("M{:g} is above the range of {}, which ends at M{:g}.", source.magnitude, self.name, largest)
        if source.depth_km > self.deepest_km:
            yield Phrase(
                "A depth of {:g} km is outside the range of {}, which ends at {:g} km.",
                source.depth_km,
                self.name,
                self.deepest_km,
            )
        yield from self.assumptions(source)
