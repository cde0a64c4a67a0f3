"""This module turns what a user writes, a preset or a URL, into a Feed."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import aiomqtt

from feeds.catalogs import catalog_at
from feeds.errors import QuakeshadeError
from feeds.formats.description import Description
from feeds.formats.options import ReadOptions
from feeds.presets import PRESETS, SEEDLINK_PRESETS
from feeds.products import ProductService
from feeds.providers import event_service
from feeds.transports.endpoint import Access, Endpoint, read_endpoint, read_password, shown
from feeds.transports.link import Transport
from feeds.transports.mqtt import Subscription, read_topic
from feeds.transports.polling import INTERVAL_S, Document, Polling
from feeds.transports.seedlink import SILENCE_S, SeedLink
from feeds.transports.stomp import Stomp, read_destinations
from feeds.transports.websocket import WebSocket
from feeds.watch import Feed

SCHEMES = ("mqtt", "mqtts", "stomp", "stomps", "http", "https", "ws", "wss", "fdsn+http", "fdsn+https")
BROKER_REDIAL_S = 1.0


def open_feed(
    source: str,
    *,
    client_id: str | None,
    name: str | None = None,
    catalog: str | None = None,
    read_as: Description | str | None = None,
    address: str | None = None,
    interval_s: float | None = None,
    silence_s: float | None = None,
    second_connection: bool = True,
    select: tuple[str, ...] = (),
    username: str | None = None,
    password_env: str | None = None,
    password_file: Path | None = None,
    ca_file: Path | None = None,
) -> Feed:
    """Check a source and its settings, which are those of a [[feed]] table. Nothing is contacted."""
    access = Access(username, password_env, password_file, ca_file)
    source = source.strip()
    if source.lower() in PRESETS:
        feed = _open_preset(source.lower(), address, catalog, access)
    elif source.lower() in SEEDLINK_PRESETS or source.lower().startswith(("seedlink://", "seedlinks://")):
        feed = _open_seedlink(source, select, access)
        if address or catalog:
            raise QuakeshadeError(
                f"{feed.name}: a SeedLink feed has no {'address' if address else 'catalog'}; remove it"
            )
    else:
        feed = _open_url(source, client_id, catalog, access, ReadOptions(read_as=read_as))
        if address:
            raise QuakeshadeError(f"{feed.name}: address is for a preset; a URL is its own address")
    if read_as and not feed.options.read_as:
        raise QuakeshadeError(f"{feed.name}: a preset, an FDSN service or SeedLink has its own format; remove format")
    if select and not isinstance(feed.transport, SeedLink):
        raise QuakeshadeError(f"{feed.name}: select chooses the channels of a SeedLink feed; remove it")
    if interval_s:
        if not isinstance(feed.transport, Polling):
            raise QuakeshadeError(f"{feed.name}: this feed is not polled; remove interval_s")
        feed.transport.interval_s = interval_s
    if isinstance(feed.transport, Subscription) and client_id and second_connection:
        feed = replace(feed, second_connection=feed.transport.run_second_connection)
    if isinstance(feed.transport, Stomp):
        # It watches for silence itself, and stays subscribed meanwhile.
        feed.transport.silence_s, silence_s = silence_s, None
    return replace(feed, name=name or feed.name, silence_s=silence_s or feed.silence_s)


def _open_preset(name: str, address: str | None, catalog: str | None, access: Access) -> Feed:
    if address and not address.lower().startswith(("http://", "https://")):
        raise QuakeshadeError(f"{name}: the address must begin with http:// or https://")

    preset, key = PRESETS[name], None
    if preset.needs_key:
        if not (key := read_password(access)):
            raise QuakeshadeError(
                f"{name}: its agency asks for a key; register on its site, and name the key by password_file or "
                "password_env in a [[feed]] table"
            )
        access = Access(ca_file=access.ca_file)

    def locate(url: str) -> Endpoint:
        if key:
            url += "?" + urlencode({"Authorization": key.strip()})
        if not address:
            return read_endpoint(url, access)
        base, usual = read_endpoint(address, access), urlsplit(url)
        scheme = base.scheme.replace("http", "ws") if usual.scheme == "wss" else base.scheme
        return replace(base, scheme=scheme, path=base.path.rstrip("/") + usual.path, query=usual.query)

    catalog = catalog or preset.catalog
    products = ProductService(locate(preset.products), catalog) if preset.products else None
    return Feed(name, *preset.build(locate, catalog), preset.silence_s, products=products)


def _open_seedlink(source: str, select: tuple[str, ...], access: Access) -> Feed:
    if preset := SEEDLINK_PRESETS.get(source.lower()):
        transport = SeedLink(
            read_endpoint(f"seedlink://{preset[0]}", access), select, read_endpoint(preset[1], Access())
        )
    else:
        transport = SeedLink(read_endpoint(source, access), select)
    return Feed(source.lower() if preset else transport.endpoint.name, transport, silence_s=SILENCE_S)


def _open_url(url: str, client_id: str | None, catalog: str | None, access: Access, options: ReadOptions) -> Feed:
    scheme = url.partition("://")[0].lower()
    if scheme not in SCHEMES or "://" not in url:
        raise QuakeshadeError(
            f"{shown(url)}: no such feed; give a preset ({', '.join([*PRESETS, *SEEDLINK_PRESETS])}) "
            "or a URL (mqtt[s]://, stomp[s]://, http[s]://, ws[s]://, fdsn+http[s]://, seedlink[s]://)"
        )
    if scheme.startswith("fdsn+"):
        endpoint = read_endpoint(url[len("fdsn+") :], access)
        return Feed(f"fdsn+{endpoint.name}", Polling(event_service(endpoint, catalog), INTERVAL_S))
    endpoint = read_endpoint(url, access)
    catalog = catalog or catalog_at(endpoint)
    transport: Transport
    if scheme.startswith("mqtt"):
        transport = Subscription(endpoint, read_topic(endpoint, aiomqtt.Wildcard), client_id, catalog)
    elif scheme.startswith("stomp"):
        transport = Stomp(endpoint, read_destinations(endpoint), catalog, acknowledges=client_id is not None)
    elif scheme.startswith("ws"):
        transport = WebSocket(endpoint, catalog)
    else:
        transport = Polling(Document(endpoint, catalog, options=options), INTERVAL_S)
    is_broker = isinstance(transport, Subscription | Stomp)
    return Feed(endpoint.name, transport, options=options, redial_s=BROKER_REDIAL_S if is_broker else None)
