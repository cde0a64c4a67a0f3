"""These functions choose the feeds, the catalogue, the model and the tiles that fit a region."""

from collections import defaultdict
from collections.abc import Sequence

from feeds.presets import PRESETS, SEEDLINK_PRESETS
from feeds.providers import PROVIDERS
from feeds.transports.endpoint import Access, Endpoint, read_endpoint
from monitor.cli.new_room.region import centre
from monitor.cli.new_room.survey import Survey, country_names, province_areas
from monitor.config.shaking import ModelName
from monitor.seismology.provinces import provinces
from monitor.store.selection import Box
from monitor.terrain.prefetch import blocks, size

WORLD_FEEDS = ("usgs", "emsc")
"""Two agencies list the world, so that one may fail."""
MOST_TILES, FINEST_ZOOM = 2000, 12
_NATIONAL_STATIONS = {
    "AU": "auspass-stations",
    "CA": "nrcan-stations",
    "DE": "bgr-stations",
    "FR": "resif-stations",
    "NZ": "geonet-stations",
    "US": "earthscope-stations",
}
_EUROPE_AND_MEDITERRANEAN = Box(-32, 30, 46, 72)
_CHINESE_MODELS: dict[ModelName, str] = {
    "china-xinjiang": "Xinjiang",
    "china-tibet": "Xizang Qinghai Sichuan Yunnan Gansu Ningxia",
    "china-east": "Beijing Tianjin Hebei Shanxi Shaanxi Henan Shandong Liaoning Jiangsu Fujian Guangdong Hainan",
}
"""The official boundaries were not to be had, so this is our own rough division. Other provinces are `moderate`."""


def regional_feeds(region: Box, found: Survey) -> list[str]:
    """List the presets whose agencies serve the room's ground, those with early warnings first."""
    served = {name: Box(*preset.region) for name, preset in PRESETS.items() if preset.region}
    fitting = [
        name
        for name, box in served.items()
        if found.has_town(PRESETS[name].country, box) or (region.contains(*box[:2]) and region.contains(*box[2:]))
    ]
    return sorted(fitting, key=lambda name: not PRESETS[name].warnings)


def warning_notice(sources: Sequence[str], found: Survey) -> str | None:
    """Say which of the room's countries its feeds bring no early warning for, or nothing if they cover them all."""
    presets = [PRESETS.get(source.strip().lower()) for source in sources]
    warned = {preset.country for preset in presets if preset and preset.warnings}
    unwarned = [code for code in found.countries if code not in warned]
    if found.countries and not unwarned:
        return None
    where = country_names(unwarned) if warned and unwarned else "this region"
    if None in presets:
        return f"No feed brings early warnings for {where}, unless one of your own addresses does."
    return f"No feed brings early warnings for {where}. Reports will come minutes after the shaking, not before it."


def stations(region: Box, found: Survey) -> tuple[str, bool]:
    """Name a SeedLink preset, and tell whether it is the country's own, and so can be expected to have stations."""
    if found.chief_countries and (own := _NATIONAL_STATIONS.get(found.chief_countries[0])):
        return own, True
    return "orfeus-stations" if _EUROPE_AND_MEDITERRANEAN.contains(*centre(region)) else "earthscope-stations", False


def hosts_of(source: str) -> list[str]:
    """List every host that a preset contacts. A URL names its own, and has none here."""
    if server := SEEDLINK_PRESETS.get(source.lower()):
        return list(dict.fromkeys([server[0], read_endpoint(server[1], Access()).host]))
    endpoints: list[Endpoint] = []

    def locate(url: str) -> Endpoint:
        endpoints.append(read_endpoint(url, Access()))
        return endpoints[-1]

    if preset := PRESETS.get(source.lower()):
        preset.build(locate, preset.catalog)
        if preset.products:
            locate(preset.products)
    return list(dict.fromkeys(endpoint.host for endpoint in endpoints))


def past_catalog(region: Box, found: Survey) -> str:
    """Name the FDSN service for past earthquakes: the agency's own if the region is drawn round its country."""
    for name in regional_feeds(region, found):
        if name in PROVIDERS and found.chief_countries == (PRESETS[name].country,):
            return name
    return "emsc" if _EUROPE_AND_MEDITERRANEAN.contains(*centre(region)) else "usgs"


def model(region: Box, found: Survey) -> ModelName:
    """Choose the model, and so the scale, of the room's first country."""
    if found.chief_countries[:1] != ("CN",):
        return "jma" if found.chief_countries[:1] == ("JP",) else "mmi"
    areas = defaultdict[ModelName, float](float, {"china-moderate": 0})
    for province, area in zip(provinces(), province_areas(region), strict=True):
        if province.country == "CN":
            models = (name for name, listed in _CHINESE_MODELS.items() if province.name in listed.split())
            areas[next(models, "china-moderate")] += area
    return max(areas, key=areas.__getitem__)


def tile_zoom(region: Box) -> int:
    """Return the finest zoom at which the region's tiles, with all the coarser ones, number at most MOST_TILES."""
    return max(zoom for zoom in range(FINEST_ZOOM + 1) if tile_count(region, zoom) <= MOST_TILES)


def tile_count(region: Box, zoom: int) -> int:
    return sum(map(size, blocks(region, zoom)))
