"""How far shaking can carry: a quick bound that spares most small events a forecast."""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from feeds.report import Report, Scale
from monitor.config.shaking import ModelName, ShakingSection
from monitor.seismology import hypocentre
from monitor.seismology.models.mmi import SMALLEST
from monitor.seismology.setting import setting_of
from monitor.shaking.forecast import forecast

_LATITUDES = np.array([0, *np.geomspace(0.01, 90, 100)])
_DEGREE_KM = 112.0
"""No degree of a meridian is longer."""

Levels = tuple[tuple[Scale, float], ...]


def reach_km(report: Report, settings: ShakingSection, levels: Levels, softest: tuple[float, float]) -> float:
    """Return a distance from the epicentre at which no place is expected to shake at the level given for its scale.

    It holds for the report with no evidence, on any ground whose Vs30 is the usual one or at least `softest`,
    which is given without slope and then with it.
    """
    report = settings.complete(report) if settings.event else report
    if report.contours or report.rupture or report.magnitude is None:
        return math.inf
    assert report.longitude is not None and report.latitude is not None
    local, depth_km = settings.at(report.longitude, report.latitude), hypocentre.depth_km(report)
    by_setting = local.model == "mmi" and report.magnitude >= SMALLEST
    if by_setting and setting_of(report.longitude, report.latitude, depth_km) != "crustal":
        return math.inf
    steps = math.floor(report.magnitude * 10), math.floor(math.sqrt(depth_km))
    moment = report.magnitude_type.lower().startswith("mw")
    vs30, cell = min(local.vs30, softest[local.model == "mmi"]), product(*((step, step + 1) for step in steps))
    return max(_reach_km(local.model, vs30, moment, *corner, levels) for corner in cell)


@lru_cache(maxsize=16384)
def _reach_km(model: ModelName, vs30: float, moment: bool, tenths: int, root_depth: int, levels: Levels) -> float:
    """Return the reach, along the strike, from one corner of a small cell of magnitude and depth."""
    corner = Report(
        catalog="",
        event_id="",
        longitude=0,
        latitude=0,
        strike_deg=0,
        magnitude=tenths / 10,
        magnitude_type="Mw" if moment else "",
        depth_km=root_depth**2,
    )
    # The cell of a crustal earthquake may have a corner that is deep enough to count as in a slab.
    deep = model == "mmi" and setting_of(0, 0, root_depth**2) != "crustal" and tenths >= 10 * SMALLEST
    settings = ShakingSection(model=model, vs30=vs30)
    expected = forecast(corner, settings.with_model("allen2012") if deep else settings)
    assert expected
    # The margin covers what is not monotonic within a cell, such as a change of model or of conversion.
    reached = expected.at(0.0, _LATITUDES).intensity >= dict(levels)[expected.scale.key] - 0.3
    return math.inf if reached[-1] else float(_LATITUDES[1:][reached[:-1]].max(initial=0)) * _DEGREE_KM
