"""We know these agencies' FDSN event services, by the names of their catalogues."""

from typing import NamedTuple

from feeds.catalogs import catalog_at
from feeds.transports.endpoint import Endpoint
from feeds.transports.event_service import Dialect, EventService


class Provider(NamedTuple):
    """A provider runs an FDSN event service at a known address, in a dialect of its own."""

    url: str
    dialect: Dialect


PROVIDERS = {
    "usgs": Provider("https://earthquake.usgs.gov", Dialect("geojson", 5000, updated_after=True, lists_deleted=True)),
    "emsc": Provider("https://www.seismicportal.eu", Dialect("json")),
    "geonet": Provider(
        "https://service.geonet.org.nz", Dialect("text", page_size=None, updated_after=True, exclusive_bounds=True)
    ),
    "gfz": Provider("https://geofon.gfz.de", Dialect("text")),
    "ingv": Provider("https://webservices.ingv.it", Dialect("text", updated_after=True, pause_s=0.1)),
    "sed": Provider("https://eida.ethz.ch", Dialect("text")),
}


def event_service(endpoint: Endpoint, catalog: str | None = None) -> EventService:
    """Return the service at this address, in its provider's dialect if the address or the catalogue names one."""
    provider = PROVIDERS.get(catalog_at(endpoint)) or PROVIDERS.get(catalog or "")
    return EventService(endpoint, catalog or catalog_at(endpoint), provider.dialect if provider else Dialect())
