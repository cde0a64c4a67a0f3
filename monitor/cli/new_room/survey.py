"""The shipped towns say whose ground a region is: its countries, its clocks and its chief places."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import shapely

from feeds.identity import distance_km
from monitor.arrays import Floats
from monitor.cli.new_room.region import area_deg2, centre, width_deg
from monitor.config.sites import Site
from monitor.seismology.provinces import province_shapes, provinces
from monitor.seismology.towns import Town, Towns, small_towns, towns
from monitor.store.selection import Box

_LEAST_SHARE = 0.05
"""A country with fewer of the region's townspeople than this only clips a corner of it, unless a site is there."""
_WHOLENESS = 0.75
"""A country's ground in the region counts by this power of the share of the country that it is."""
_WORLDWIDE_DEG = 120
_STAND_INS = 12
_SAMPLED_SITES = 500


@dataclass(frozen=True, slots=True)
class Survey:
    """A Survey describes a region. Countries are ISO 3166 codes, and each list begins with what matters most."""

    towns: tuple[Town, ...]
    """These are in the region. Where there are none, the nearest stands in if it is near."""
    site_towns: tuple[Town, ...]
    """These are nearest to the sites, wherever those are."""
    countries: tuple[str, ...]
    chief_countries: tuple[str, ...]
    """The region seems to have been drawn round these. One that spans much of the world has none."""
    timezones: tuple[str, ...]
    """Zones that keep the same time are listed once."""

    def has_town(self, country: str | None, box: Box) -> bool:
        """Tell whether the room watches any ground inside a box: a country's, or with None anyone's."""
        watched = (*self.site_towns, *(town for town in self.towns if town.country in self.countries))
        return any(country in (None, town.country) and box.contains(town.longitude, town.latitude) for town in watched)


def survey(region: Box, sites: Sequence[Site], now: float) -> Survey:
    """Rank countries and time zones by the sites in them, and then by how well the region fits them."""
    inside = towns_in(region) or _nearest([centre(region)])
    # Every long list is sampled evenly, since a search for the nearest town takes a millisecond.
    sampled = sites[:: math.ceil(len(sites) / _SAMPLED_SITES) or 1]
    site_towns = _nearest([(site.longitude, site.latitude) for site in sampled])
    site_counts, people = Counter(town.country for town in site_towns), Counter[str]()
    for town in inside:
        people[town.country] += max(town.population, 1)
    fits = _fits(region)
    ranked = sorted(site_counts | people, key=lambda code: (-site_counts[code], -fits[code], -people[code], code))
    chief = [code for code in ranked if (site_counts[code] if site_counts else 2 * fits[code] >= fits[ranked[0]])]
    if width_deg(region) > _WORLDWIDE_DEG and not site_counts:
        chief = []
    countries = [code for code in ranked if code in chief or people[code] >= _LEAST_SHARE * people.total()]

    site_zones, zone_people = Counter(town.timezone for town in site_towns), Counter[str]()
    for town in inside:
        zone_people[town.timezone] += town.population
    zones = sorted(
        {town.timezone: town.country for town in (*inside, *site_towns)}.items(),
        key=lambda pair: (-site_zones[pair[0]], pair[1] not in ranked[:1], -zone_people[pair[0]], pair[0]),
    )
    clocks: dict[tuple[timedelta | None, ...], str] = {}
    for zone in (zone for zone, country in zones if country in chief):
        clocks.setdefault(_offsets(zone, now), zone)
    return Survey(inside, site_towns, tuple(countries), tuple(chief), tuple(clocks.values()))


def province_areas(region: Box) -> Floats:
    """Return the square degrees of each province that lie in the region."""
    sides = (region.west + turn for turn in (0, -360))
    boxes = ((west, region.south, west + width_deg(region), region.north) for west in sides)
    return np.add(*(shapely.area(shapely.clip_by_rect(province_shapes(), *box)) for box in boxes))


def _fits(region: Box) -> dict[str, float]:
    """Score each country, so that a box round Nepal is Nepal's although it holds more of India."""
    inside, whole = defaultdict[str, float](float), defaultdict[str, float](float)
    for one, part, area in zip(provinces(), province_areas(region), shapely.area(province_shapes()), strict=True):
        inside[one.country] += part
        whole[one.country] += area
    return defaultdict(
        float, {code: part * (part / whole[code]) ** _WHOLENESS for code, part in inside.items() if part}
    )


def towns_in(region: Box) -> tuple[Town, ...]:
    """List the region's towns, the most populous first. Small ones count where there are few others."""

    def within(listed: Towns) -> list[Town]:
        across = (listed.longitudes - region.west) % 360 <= width_deg(region)
        along = (region.south <= listed.latitudes) & (listed.latitudes <= region.north)
        return [listed[index] for index in np.flatnonzero(across & along).tolist()]

    found = within(towns())
    if len(found) < _STAND_INS:
        found += within(small_towns())
    return tuple(sorted(found, key=lambda town: -town.population))


def _nearest(places: Sequence[tuple[float, float]]) -> tuple[Town, ...]:
    return tuple(found.town for place in places if (found := towns().nearest(*place)).is_near)


def _offsets(zone: str, now: float) -> tuple[timedelta | None, ...]:
    moments = (datetime.fromtimestamp(now, UTC) + timedelta(days) for days in range(0, 365, 14))
    return tuple(moment.astimezone(ZoneInfo(zone)).utcoffset() for moment in moments)


def chief_towns(region: Box, found: Survey) -> list[Town]:
    """Choose large towns that lie well apart, so that one city's suburbs do not take every place."""
    apart_km, chosen = 111 * math.sqrt(area_deg2(region)) / 12, list[Town]()
    for town in found.towns:
        if town.country in (found.chief_countries or (town.country,)) and all(
            town.name != one.name and distance_km(town.longitude, town.latitude, one.longitude, one.latitude) > apart_km
            for one in chosen
        ):
            chosen.append(town)
        if len(chosen) == _STAND_INS:
            break
    return chosen


def country_names(codes: Sequence[str]) -> str:
    """Name countries as most of their provinces do, since an outlying island may go by a name of its own."""
    counts = (Counter(one.country_name for one in provinces() if one.country == code) or {code: 1} for code in codes)
    return ", ".join(max(count, key=count.__getitem__) for count in counts)
