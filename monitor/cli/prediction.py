"""The two forms in which `predict` prints."""

import json
from collections.abc import Iterator
from math import floor

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from feeds.formats import values
from monitor.seismology.exposure import exposure
from monitor.seismology.fields import Oval
from monitor.seismology.forecast import Forecast
from monitor.seismology.impact import Impact, Reading
from monitor.seismology.towns import towns

_TOWNS_NAMED = 3
_NEVER_WRAPPED = 1000


def as_json(impact: Impact) -> str:
    model = impact.forecast.model if impact.forecast else None
    records = [
        {
            "name": reading.site.name,
            "longitude": reading.site.longitude,
            "latitude": reading.site.latitude,
            "distance_km": reading.distance_km,
            "p_s": reading.p_time,
            "s_s": reading.s_time,
            "intensity": reading.intensity,
            "intensity_low": reading.low,
            "intensity_high": reading.high,
            "class": _label(reading, reading.intensity) or None,
            "scale": reading.scale.key if reading.scale else None,
            "model": model,
            "out_of_range": reading.out_of_range,
        }
        for reading in impact.readings
    ]
    return json.dumps(records, indent=2)


def print_tables(impact: Impact) -> None:
    console = Console(markup=False, highlight=False, emoji=False, width=_NEVER_WRAPPED)
    report, forecast = impact.report, impact.forecast
    place = towns().nearest(report.longitude or 0.0, report.latitude or 0.0)
    console.print(f"M{report.magnitude:g} at a depth of {report.depth_km:g} km, {place}")
    if forecast:
        console.print(f"{forecast.scale.name}, estimated with {forecast.model}")
    console.print("", _sites(impact))
    if forecast and forecast.zones():
        console.print("", _zones(forecast))
    if lines := list(notes(impact)):
        console.print("", *lines, sep="\n")


def notes(impact: Impact) -> Iterator[str]:
    if impact.forecast is None:
        yield "Estimates of shaking are switched off in the configuration."
        return
    yield from impact.forecast.caveats
    if any(reading.out_of_range for reading in impact.readings):
        yield impact.forecast.range_caveat


def _sites(impact: Impact) -> Table:
    table = _table("Site", *map(_figures, ("Distance km", "P s", "S s", "Intensity")), "Class", "Range", "")
    for reading in impact.readings:
        # Rounding down keeps the intensity within its class.
        intensity = None if reading.intensity is None else floor(reading.intensity * 10) / 10
        figures = (reading.distance_km, reading.p_time, reading.s_time, intensity)
        ends = dict.fromkeys(_label(reading, end) for end in (reading.low, reading.high))
        table.add_row(
            Text(values.text(reading.site.name)),
            *("-" if figure is None else f"{figure:.1f}" for figure in figures),
            _label(reading, reading.intensity),
            " to ".join(ends),
            "extrapolated" if reading.out_of_range else "",
        )
    return table


def _zones(forecast: Forecast) -> Table:
    table = _table("Zone", *map(_figures, ("Reach km", "Towns", "Their population")), "Largest", "")
    for zone, exposed in reversed(list(zip(forecast.zones(), exposure(forecast), strict=True))):
        ground = zone.footprint
        axes = [f"{km:.0f}" for km in (ground.major_km, ground.minor_km)] if isinstance(ground, Oval) else ["-"]
        table.add_row(
            zone.intensity_class.label,
            " x ".join(dict.fromkeys(axes)),
            f"{len(exposed.towns):,}",
            f"{exposed.population:,}",
            "; ".join(town.name for town in exposed.towns[:_TOWNS_NAMED]),
            "extrapolated" if zone.extrapolated else "",
        )
    return table


def _table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def _figures(header: str) -> Column:
    return Column(header, justify="right")


def _label(reading: Reading, intensity: float | None) -> str:
    step = reading.scale.classify(intensity) if reading.scale and intensity is not None else None
    return step.label if step else ""
