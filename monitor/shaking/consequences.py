"""Who and what an earthquake hit. All of it is slow, so each part is worked out when it is first asked for."""

import copy
from collections.abc import Sequence
from functools import cached_property

from monitor.config import Config
from monitor.config.sites import Site
from monitor.seismology.gazetteer import own_places
from monitor.shaking.census import Census, census
from monitor.shaking.exposure import Exposure, exposure
from monitor.shaking.forecast import Forecast, forecast
from monitor.shaking.impact import Impact
from monitor.shaking.landslides import Landslides, landslides
from monitor.shaking.level import Level, by_region, level
from monitor.shaking.lifelines import Lifeline, lifelines
from monitor.shaking.own_population import own_population
from monitor.shaking.shaking_map import ShakingMap
from monitor.shaking.site_conditions import site_conditions
from monitor.shaking.tsunami import Tsunami, tsunami_potential


def open_own_data(config: Config) -> None:
    """Open the files that [impact] names, so that a bad one stops the start and not the first count."""
    own_places(config.impact.places)
    if config.impact.population:
        own_population(config.impact.population)


class Consequences:
    """Consequences are what follows from one impact. A display is given them only after `work_out`, on a thread."""

    def __init__(self, impact: Impact, config: Config, sites: Sequence[Site]) -> None:
        self.impact, self._config, self._sites = impact, config, sites
        self.outdated = False
        """A layer file has changed since they were worked out, or height tiles have come."""

    @property
    def map(self) -> ShakingMap | None:
        """Give the map on the room's own scale, or None where there is no forecast or the event is cancelled.

        A warning of observed shaking has none, as it spreads each station's level undamped and would overstate harm.
        """
        expected, report = self.impact.forecast, self.impact.report
        return expected.map if expected and not (report.cancelled or report.is_observed_shaking) else None

    @property
    def mmi_map(self) -> ShakingMap | None:
        """Give the map in MMI from the same evidence, which the models of deaths and landslides need."""
        return self._mmi_forecast.map if self._mmi_forecast else None

    @cached_property
    def _mmi_forecast(self) -> Forecast | None:
        """This is kept and not its map, which takes 10 MB and is not needed once the counting is done."""
        if not self.map or self.map.forecast.scale.key == "mmi":
            return self.impact.forecast if self.map else None
        settings, ground = self._config.shaking.with_model("mmi"), site_conditions(self._config)
        expected = forecast(self.impact.report, settings, self.impact.evidence, ground)
        return expected if expected and expected.scale.key == "mmi" else None

    @cached_property
    def tsunami(self) -> Tsunami | None:
        """Give the tsunami potential, which needs no map, or None if the event is cancelled."""
        return tsunami_potential(self.impact.report, self.impact.rupture)

    @cached_property
    def lifelines(self) -> tuple[Lifeline, ...]:
        """Give the figures of the operator's layers and then of the shipped roads. Without a map there are none."""
        return lifelines(self.map, self._config.layer) if self.map else ()

    @cached_property
    def landslides(self) -> Landslides:
        return landslides(self.mmi_map, self._config, self._sites)

    @cached_property
    def exposure(self) -> Exposure | None:
        """Give the people and the towns in each class of `map`."""
        return exposure(self.map, self._census, self._config.impact) if self.map and self._census else None

    @cached_property
    def level(self) -> Level | None:
        """Give the impact level, or None where there is no map in MMI."""
        if not ((expected := self._mmi_forecast) and self._census):
            return None
        counted = self._census if expected is self.impact.forecast else self._count(expected.map)
        return level(by_region(counted), expected.is_first_estimate)

    @cached_property
    def _census(self) -> Census | None:
        return self._count(self.map) if self.map else None

    def _count(self, shaking: ShakingMap) -> Census:
        path = self._config.impact.population
        return census(shaking, own_population(path) if path else None)

    def with_files_reread(self) -> "Consequences":
        """Return a copy that keeps every part but those that depend on layer files and height tiles."""
        fresh = copy.copy(self)
        fresh.outdated = False
        for name in ("lifelines", "landslides"):
            vars(fresh).pop(name, None)
        return fresh

    def work_out(self) -> None:
        """Work out every part, so that none is left for a frame to do."""
        for name, part in vars(Consequences).items():
            if isinstance(part, cached_property):
                getattr(self, name)
