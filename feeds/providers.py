"""The agencies whose FDSN event services we know, and the catalogue that an address stands for."""

from typing import NamedTuple

from feeds.transports.endpoint import Endpoint
from feeds.transports.event_service import Dialect, EventService


class Provider(NamedTuple):
    service: str
    dialect: Dialect
    other_hosts: tuple[str, ...] = ()
    """Where the same records are also to be had."""


PROVIDERS = {
    "usgs": Provider("https://earthquake.usgs.gov", Dialect("geojson", 5000, updated_after=True, lists_deleted=True)),
    "emsc": Provider("https://www.seismicportal.eu", Dialect("json")),
    "geonet": Provider(
        "https://service.geonet.org.nz",
        Dialect("text", page_size=None, updated_after=True, exclusive_bounds=True),
        ("api.geonet.org.nz", "quakesearch.geonet.org.nz"),
    ),
    "gfz": Provider("https://geofon.gfz.de", Dialect("text"), ("geofon.gfz-potsdam.de",)),
    "ingv": Provider("https://webservices.ingv.it", Dialect("text", updated_after=True, pause_s=0.1)),
}

_CATALOGS = {
    host: name
    for name, provider in PROVIDERS.items()
    for host in (provider.service.removeprefix("https://"), *provider.other_hosts)
} | {"api.wolfx.jp": "wolfx", "ws-api.wolfx.jp": "wolfx", "api.p2pquake.net": "p2pquake"}


def catalog_at(endpoint: Endpoint) -> str:
    """One name for an agency's records, however they travel, and one for each other place."""
    return _CATALOGS.get(endpoint.host) or endpoint.authority + endpoint.path.partition("/fdsnws")[0].rstrip("/#")


def event_service(endpoint: Endpoint, catalog: str | None = None) -> EventService:
    """The service at this address, in its provider's dialect if the address or the catalogue's name tells us that."""
    provider = PROVIDERS.get(catalog_at(endpoint)) or PROVIDERS.get(catalog or "")
    return EventService(endpoint, catalog or catalog_at(endpoint), provider.dialect if provider else Dialect())
