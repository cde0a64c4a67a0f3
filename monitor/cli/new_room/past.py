"""A new room fetches its region's past earthquakes a year at a time, and draws its belts from them."""

import math
import sys
from collections.abc import Callable
from functools import partial

import click

from feeds.fdsn import fetch
from monitor.alarms.timeliness import DAY_S
from monitor.belts.long_term import long_term_belts
from monitor.cli.new_room.files import RoomFiles, SetupRecord
from monitor.cli.new_room.region import area_deg2, widened
from monitor.config.store import StoreSection
from monitor.report.features import Belt, geojson
from monitor.seismology.catalog import Catalog, is_earthquake
from monitor.store.log import Log
from monitor.store.selection import Box, Selection
from monitor.store.view import View

YEARS = 20
_YEAR_S = 365.25 * DAY_S
_LEAST_SPAN_S = 3600
_WIDE_DEG2 = 1500
_LEAST_SIDE_DEG = 2
"""A town's own bounds hold too few earthquakes to show a belt, so its surroundings are taken too."""


def least_magnitude(region: Box) -> float:
    """Give the smallest earthquake to fetch, which keeps a continent's catalogue to a bearable size."""
    return 3.0 if area_deg2(region) <= _WIDE_DEG2 else 4.5


def fetch_past(
    source: str, store: StoreSection, files: RoomFiles, record: SetupRecord, now: Callable[[], float]
) -> int:
    """Import what the record lacks, noting each year once it is stored, and return the number of new reports.

    It stops a day ago. Anything older raises no alarm, and the feeds bring the last day themselves.
    """
    end, added = math.floor(now() - DAY_S), 0
    first, region = end - YEARS * _YEAR_S, widened(record.region, _LEAST_SIDE_DEG)
    hidden = not sys.stderr.isatty()
    with Log(store.path, create=True) as log, click.progressbar(length=1000, hidden=hidden, file=sys.stderr) as bar:

        def show(start: float, stop: float, share: float) -> None:
            bar.update(round(1000 * (start + share * (stop - start) - first) / (end - first)) - bar.pos)

        start = max(record.fetched_until or first, first) if log.last_seq >= record.reports else first
        while end - start >= _LEAST_SPAN_S:
            stop, least = min(start + _YEAR_S, end), least_magnitude(record.region)
            progress = partial(show, start, stop)
            reports = fetch(source, start, stop, region=region, min_magnitude=least, progress=progress)
            added += log.import_(reports, now).added
            record.fetched_until, record.reports, start = stop, log.last_seq, stop
            files.save(record)
        show(end, end, 1)
    return added


def draw_belts(store: StoreSection, files: RoomFiles, record: SetupRecord) -> str:
    """Write the belts of the store's earthquakes in the region, unless the file was edited, and say what was done."""
    if files.belts.exists() and not record.wrote(files.belts):
        return f"{files.belts} was edited, and is kept; delete it to have it drawn again"
    region = widened(record.region, _LEAST_SIDE_DEG)
    with Log(store.path, create=True) as log:
        reports = (one.preferred for one in View(log, store.authority).select(Selection(region=region)))
        events = Catalog.of(enumerate(filter(is_earthquake, reports)))
    belts = [Belt("belt", one.area, {"events": one.events}) for one in long_term_belts(events, region)]
    files.write(files.belts, geojson(belts), record)
    if not len(events):
        return "none yet, since the store has no earthquakes in the region"
    return f"{len(belts) or 'none'} found among the store's {len(events):,} earthquakes in the region"
