"""Each series of identifiers and revisions has one catalogue name, however it travels.

Within a catalogue the store lets the higher serial win, and merges no records by closeness but as `identity` allows.
"""

import re
from dataclasses import replace

from feeds.report import Report
from feeds.transports.endpoint import Endpoint

_HOSTS = {
    "earthquake.usgs.gov": "usgs",
    "www.seismicportal.eu": "emsc",
    "api.geonet.org.nz": "geonet",
    "quakesearch.geonet.org.nz": "geonet",
    "service.geonet.org.nz": "geonet",
    "geofon.gfz.de": "gfz",
    "geofon.gfz-potsdam.de": "gfz",
    "webservices.ingv.it": "ingv",
    "eida.ethz.ch": "sed",
    "deprem.afad.gov.tr": "afad",
    "servisnet.afad.gov.tr": "afad",
    "data.bmkg.go.id": "bmkg",
    "opendata.cwa.gov.tw": "cwa",
    "www.ign.es": "ign",
    "www.earthquakes.bgs.ac.uk": "bgs",
    "www.earthquakescanada.nrcan.gc.ca": "nrcan",
    "www.ssn.unam.mx": "ssn",
    "api.wolfx.jp": "wolfx",
    "ws-api.wolfx.jp": "wolfx",
    "api.p2pquake.net": "p2pquake",
}
WOLFX_CHANNELS = {
    "jma_eew": "jma-eew",
    "cenc_eew": "cenc-eew",
    "sc_eew": "sichuan-eew",
    "fj_eew": "fujian-eew",
    "cq_eew": "chongqing-eew",
    "cwa_eew": "cwa-eew",
    "jma_eqlist": "jma",
    "cenc_eqlist": "cenc",
}
_WOLFX_TYPE = re.compile(rb'"type"\s*:\s*"(%b)"' % "|".join(WOLFX_CHANNELS).encode())


def catalog_at(endpoint: Endpoint) -> str:
    """Name the catalogue after its agency if we know the host, or else after the address."""
    known = _HOSTS.get(endpoint.host)
    if known == "wolfx":
        return WOLFX_CHANNELS.get(endpoint.path.strip("/").removesuffix(".json"), known)
    return known or endpoint.authority + endpoint.path.partition("/fdsnws")[0].rstrip("/#")


def with_wolfx_channel(report: Report, payload: bytes) -> Report:
    """Name a report's catalogue after its Wolfx channel, since Wolfx can send several down one connection."""
    if report.catalog == "wolfx" and (channel := _WOLFX_TYPE.search(payload)):
        return replace(report, catalog=WOLFX_CHANNELS[channel[1].decode()])
    return report
