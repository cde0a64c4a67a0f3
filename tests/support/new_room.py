"""The services that `quakeshade init` fetches from, on loopback, and a record of the connections that are opened."""

import socket
import time
from types import SimpleNamespace

import numpy as np
import pytest

from monitor.cli.new_room import choices
from tests.support.agencies import FdsnService, Quake

DAY_S = 86400


def along_a_fault(start, end, count=150, years=5):
    """Earthquakes within a few kilometres of a line, spread over the years until two days ago."""
    chance, latest = np.random.default_rng(1), time.time() - 2 * DAY_S
    places = np.linspace(start, end, count) + chance.normal(0, 0.02, (count, 2))
    times = latest - chance.uniform(0, years * 365 * DAY_S, count)
    return [
        Quake(f"past{number}", round(moment), round(latitude, 4), round((longitude + 180) % 360 - 180, 4))
        for number, (moment, (longitude, latitude)) in enumerate(zip(times.tolist(), places.tolist(), strict=True))
    ]


@pytest.fixture
def connections(monkeypatch):
    """The hosts that this process looks up or connects to. One that is not loopback is refused."""
    hosts, connect, look_up = [], socket.socket.connect, socket.getaddrinfo

    def note(host):
        hosts.append(host)
        assert host == "127.0.0.1", host

    def connecting(self, address):
        if isinstance(address, tuple):
            note(address[0])
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", connecting)
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **more: note(host) or look_up(host, *rest, **more))
    return hosts


@pytest.fixture
def services(tile_server, web_server, connections, monkeypatch):
    """`options` sends init to them, for a few tiles and years. It fetches `past.quakes`; the feed has `recent`."""
    monkeypatch.setattr(choices, "MOST_TILES", 40)
    monkeypatch.setattr("monitor.cli.new_room.past.YEARS", 6)
    past, recent = FdsnService("other"), FdsnService("other")
    tiles, catalog, feed = tile_server(), web_server(past), web_server(recent)
    options = "--tiles", tiles.url, "--catalog", f"fdsn+{catalog.url}", "--feed", f"fdsn+{feed.url}"
    return SimpleNamespace(tiles=tiles, catalog=catalog, past=past, recent=recent, options=options)
