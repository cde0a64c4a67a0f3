"""The public feeds that can be named by a word. A new one is a function and a line in PRESETS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from feeds.providers import PROVIDERS, event_service
from feeds.transports.endpoint import Endpoint
from feeds.transports.link import Transport
from feeds.transports.polling import INTERVAL_S, Document, Polling
from feeds.transports.websocket import WebSocket

Locate = Callable[[str], Endpoint]
"""Gives a preset's URL the user's credentials, and the user's address if there is one."""
Parts = tuple[Transport, Polling | None]
"""The live transport, and the archive that has what it missed."""


@dataclass(frozen=True, slots=True)
class Preset:
    build: Callable[[Locate, str], Parts]
    catalog: str
    silence_s: float | None = None


def _service(provider: str, locate: Locate, catalog: str, interval_s: float, backfill: bool = False) -> Polling:
    service = event_service(locate(PROVIDERS[provider].service), catalog)
    service.dialect = PROVIDERS[provider].dialect
    return Polling(service, interval_s, backfill)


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
    accept = {"Accept": "application/vnd.geo+json;version=2"}
    latest = Document(locate("https://api.geonet.org.nz/quake?MMI=-1"), catalog, accept)
    return Polling(latest, INTERVAL_S), _service("geonet", locate, catalog, 3600)


def _wolfx(channel: str, locate: Locate, catalog: str) -> Parts:
    # The socket's query commands give the same as HTTP, but their replies cannot be told from news.
    stream = WebSocket(locate(f"wss://ws-api.wolfx.jp/{channel}"), catalog, heartbeat_reply=(b'"heartbeat"', "ping"))
    return stream, Polling(Document(locate(f"https://api.wolfx.jp/{channel}.json"), catalog), 3600, backfill=True)


def _p2pquake(locate: Locate, catalog: str) -> Parts:
    history = Document(locate("https://api.p2pquake.net/v2/history?codes=551&codes=556&limit=100"), catalog)
    return WebSocket(locate("wss://api.p2pquake.net/v2/ws"), catalog), Polling(history, 3600, backfill=True)


WOLFX_SILENCE_S = 150
"""Two heartbeats missed."""

PRESETS = {
    "usgs": Preset(_usgs, "usgs"),
    "emsc": Preset(_emsc, "emsc", silence_s=3600),
    "geonet": Preset(_geonet, "geonet"),
    "gfz": Preset(partial(_fdsn, "gfz"), "gfz"),
    "ingv": Preset(partial(_fdsn, "ingv"), "ingv"),
    "wolfx-jma": Preset(partial(_wolfx, "jma_eew"), "wolfx", WOLFX_SILENCE_S),
    "wolfx-cenc": Preset(partial(_wolfx, "cenc_eew"), "wolfx", WOLFX_SILENCE_S),
    "wolfx-sichuan": Preset(partial(_wolfx, "sc_eew"), "wolfx", WOLFX_SILENCE_S),
    "wolfx-jma-list": Preset(partial(_wolfx, "jma_eqlist"), "wolfx", WOLFX_SILENCE_S),
    "wolfx-cenc-list": Preset(partial(_wolfx, "cenc_eqlist"), "wolfx", WOLFX_SILENCE_S),
    "p2pquake": Preset(_p2pquake, "p2pquake"),
}
