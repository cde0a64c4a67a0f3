"""These public feeds can be named by a word. A new one is a function and a line in PRESETS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from feeds.afad import AfadService
from feeds.catalogs import WOLFX_CHANNELS
from feeds.geonet import Archive, latest_quakes
from feeds.products import USGS
from feeds.providers import PROVIDERS
from feeds.transports.endpoint import Endpoint
from feeds.transports.event_service import EventService
from feeds.transports.link import Transport
from feeds.transports.polling import INTERVAL_S, Document, Documents, Polling
from feeds.transports.websocket import WebSocket

Locate = Callable[[str], Endpoint]
"""It gives a preset's URL the user's credentials, and the user's address if there is one."""
Parts = tuple[Transport, Polling | None]
"""A preset has a live transport, and may have an archive that holds what the transport missed."""
Region = tuple[float, float, float, float]
"""A region is its west, south, east and north, in degrees. Its east may pass 180."""


@dataclass(frozen=True, slots=True)
class Preset:
    """A preset builds a public feed, and gives it a catalogue name and a limit on silence."""

    build: Callable[[Locate, str], Parts]
    catalog: str
    about: str
    """These few words say what it brings."""
    region: Region | None = None
    """It serves roughly this region, or with None the whole world."""
    country: str | None = None
    """Within the region, it serves the country of this ISO 3166 code and not its neighbours."""
    warnings: bool = False
    """It brings early warnings."""
    needs_key: bool = False
    """Its agency asks each user to register for a key, which is given as the feed's password."""
    silence_s: float | None = None
    products: str | None = None
    """This site has the products of its earthquakes."""


def _service(provider: str, locate: Locate, catalog: str, interval_s: float, backfill: bool = False) -> Polling:
    url, dialect = PROVIDERS[provider]
    return Polling(EventService(locate(url), catalog, dialect), interval_s, backfill)


def _fdsn(provider: str, locate: Locate, catalog: str) -> Parts:
    return _service(provider, locate, catalog, INTERVAL_S), None


def _usgs(locate: Locate, catalog: str) -> Parts:
    # The summary never lists a deletion, nor a revision of anything older than an hour.
    summary = locate("https://earthquake.usgs.gov/earthquakes/feed/v1.0/summary/all_hour.geojson")
    return Polling(Document(summary, catalog), INTERVAL_S), _service("usgs", locate, catalog, 300)


def _emsc(locate: Locate, catalog: str) -> Parts:
    stream = WebSocket(locate("wss://www.seismicportal.eu/standing_order/websocket"), catalog)
    return stream, _service("emsc", locate, catalog, 3600, backfill=True)


def _geonet(locate: Locate, catalog: str) -> Parts:
    # Only the API shows deletions, but it holds no more than the last hundred quakes.
    api, (url, dialect) = locate("https://api.geonet.org.nz/quake?MMI=-1"), PROVIDERS["geonet"]
    archive = Archive(EventService(locate(url), catalog, dialect), api)
    return Polling(latest_quakes(api, catalog), INTERVAL_S), Polling(archive, 3600)


def _wolfx(channel: str, about: str, region: Region, country: str) -> Preset:
    def build(locate: Locate, catalog: str) -> Parts:
        stream = WebSocket(locate(f"wss://ws-api.wolfx.jp/{channel}"), catalog, (b'"heartbeat"', "ping"))
        # The socket's query commands give the same as HTTP, but their replies cannot be told from live messages.
        latest = Document(locate(f"https://api.wolfx.jp/{channel}.json"), catalog)
        return stream, Polling(latest, 3600, backfill=True)

    # It is silent once two heartbeats have been missed.
    return Preset(build, WOLFX_CHANNELS[channel], about, region, country, channel.endswith("_eew"), silence_s=150)


def _p2pquake(locate: Locate, catalog: str) -> Parts:
    # A tsunami warning outlasts a hundred reports of aftershocks, so it is asked for by itself.
    queries = "codes=551&codes=556&limit=100", "codes=552&limit=20"
    history = Documents(*(Document(locate(f"https://api.p2pquake.net/v2/history?{one}"), catalog) for one in queries))
    return WebSocket(locate("wss://api.p2pquake.net/v2/ws"), catalog), Polling(history, 3600, backfill=True)


def _afad(locate: Locate, catalog: str) -> Parts:
    endpoint = locate("https://servisnet.afad.gov.tr/apigateway/deprem/apiv2/event/filter")
    return Polling(AfadService(endpoint, catalog), INTERVAL_S), None


def _polled(*urls: str) -> Callable[[Locate, str], Parts]:
    """Poll the first address, and the others apart from it, so that their failure leaves the feed up."""

    def build(locate: Locate, catalog: str) -> Parts:
        first, *others = (Document(locate(url), catalog) for url in urls)
        return Polling(first, INTERVAL_S), Polling(Documents(*others), INTERVAL_S) if others else None

    return build


_BMKG = [
    f"https://data.bmkg.go.id/DataMKG/TEWS/{name}.json" for name in ("autogempa", "gempaterkini", "gempadirasakan")
]
_CWA = [f"https://opendata.cwa.gov.tw/api/v1/rest/datastore/{name}" for name in ("E-A0015-001", "E-A0016-001")]
_NRCAN = "https://www.earthquakescanada.nrcan.gc.ca/cache/earthquakes/canada-en.atom"
_JAPAN, _CHINA, _TAIWAN = (123.0, 24.0, 149.0, 46.0), (73.0, 18.0, 135.0, 54.0), (119.0, 21.0, 123.0, 26.0)

PRESETS = {
    "usgs": Preset(_usgs, "usgs", "The world, from the USGS", products=USGS),
    "emsc": Preset(_emsc, "emsc", "The world, from the EMSC", silence_s=3600),
    "geonet": Preset(_geonet, "geonet", "New Zealand, from GeoNet", (164, -49, 184, -32), "NZ"),
    "gfz": Preset(partial(_fdsn, "gfz"), "gfz", "The world, from GFZ"),
    "ingv": Preset(partial(_fdsn, "ingv"), "ingv", "Italy, from INGV", (6, 36, 19, 47.5), "IT"),
    "sed": Preset(partial(_fdsn, "sed"), "sed", "Switzerland, from the SED", (5.8, 45.7, 10.6, 47.9), "CH"),
    "afad": Preset(_afad, "afad", "Türkiye, from AFAD", (25.5, 35.5, 45, 42.5), "TR"),
    "bmkg": Preset(_polled(*_BMKG), "bmkg", "Indonesia, from BMKG", (94, -11.5, 141.5, 6.5), "ID"),
    "cwa": Preset(_polled(*_CWA), "cwa", "Taiwan's felt earthquakes, from the CWA", _TAIWAN, "TW", needs_key=True),
    "ign": Preset(
        _polled("https://www.ign.es/ign/RssTools/sismologia.xml"), "ign", "Spain, from the IGN", (-19, 27, 5, 44), "ES"
    ),
    "bgs": Preset(
        _polled("https://www.earthquakes.bgs.ac.uk/feeds/MhSeismology.xml"),
        "bgs",
        "The United Kingdom, from the BGS",
        (-9, 49.5, 2, 61),
        "GB",
    ),
    "nrcan": Preset(_polled(_NRCAN), "nrcan", "Canada, from Natural Resources Canada", (-141, 41.5, -52, 84), "CA"),
    "ssn": Preset(
        _polled("http://www.ssn.unam.mx/rss/ultimos-sismos.xml"),
        "ssn",
        "Mexico, from the SSN",
        (-118, 14, -86, 32.7),
        "MX",
    ),
    "wolfx-jma": _wolfx("jma_eew", "Japan's early warnings, relayed by Wolfx", _JAPAN, "JP"),
    "wolfx-cenc": _wolfx("cenc_eew", "China's early warnings, relayed by Wolfx", _CHINA, "CN"),
    "wolfx-sichuan": _wolfx("sc_eew", "Sichuan's early warnings, relayed by Wolfx", (97, 26, 109, 34.5), "CN"),
    "wolfx-fujian": _wolfx("fj_eew", "Fujian's early warnings, relayed by Wolfx", (115.5, 23, 121, 28.5), "CN"),
    "wolfx-chongqing": _wolfx("cq_eew", "Chongqing's early warnings, relayed by Wolfx", (105, 28, 110.5, 32.5), "CN"),
    "wolfx-taiwan": _wolfx("cwa_eew", "Taiwan's early warnings, relayed by Wolfx", _TAIWAN, "TW"),
    "wolfx-jma-list": _wolfx("jma_eqlist", "Japan's earthquakes, relayed by Wolfx", _JAPAN, "JP"),
    "wolfx-cenc-list": _wolfx("cenc_eqlist", "China's earthquakes, relayed by Wolfx", _CHINA, "CN"),
    # Its count of peers, code 555, comes every few minutes. No exact period is published.
    "p2pquake": Preset(
        _p2pquake, "p2pquake", "Japan's reports and warnings, relayed by P2PQuake", _JAPAN, "JP", True, silence_s=1200
    ),
}

SEEDLINK_PRESETS = {
    "earthscope-stations": ("rtserve.earthscope.org", "https://service.earthscope.org"),
    "geofon-stations": ("geofon.gfz-potsdam.de", "https://geofon.gfz.de"),
    "geonet-stations": ("link.geonet.org.nz", "https://service.geonet.org.nz"),
    "resif-stations": ("rtserve.resif.fr", "https://ws.resif.fr"),
    "orfeus-stations": ("eida.orfeus-eu.org", "https://www.orfeus-eu.org"),
    "bgr-stations": ("eida.bgr.de", "https://eida.bgr.de"),
    "auspass-stations": ("auspass.edu.au", "https://auspass.edu.au"),
    "nrcan-stations": ("earthquakescanada.nrcan.gc.ca", "https://earthquakescanada.nrcan.gc.ca"),
}
"""Each is a public SeedLink server with its FDSN station service, as others list them. None has been tried."""
