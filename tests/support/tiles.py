"""A tile server on loopback, with made-up ground."""

import functools
import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image


def hills_m(longitude, latitude):
    return 1500 + 600 * np.sin(longitude * 30) * np.cos(latitude * 40)


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels).astype(np.uint8)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def _bytes_of(numbers):
    return png(np.rint(numbers).astype(np.int64)[..., None] >> (16, 8, 0) & 255)


def terrarium(metres):
    return _bytes_of((metres + 32768) * 256)


def terrain_rgb(metres):
    return _bytes_of((metres + 10000) * 10)


def places(zoom, x, y):
    """The longitude and latitude at the centre of each of a tile's pixels."""
    across, down = np.meshgrid(*((np.arange(256) + 0.5) / 256 + [[x], [y]]) / 2**zoom)
    return 360 * across - 180, np.degrees(np.arctan(np.sinh(np.pi * (1 - 2 * down))))


@functools.lru_cache(500)
def _tile(ground, encode, address):
    return encode(ground(*places(*address)))


@pytest.fixture
def tile_server(web_server):
    """Call it to start one. Where its `fault(zoom, x, y)` returns an answer, that is sent instead of the tile."""

    def start(ground=hills_m, encode=terrarium, fault=lambda zoom, x, y: None):
        def answer(request):
            address = tuple(map(int, request.path.removesuffix(".png").split("/")[1:]))
            server.asked.append(address)
            return server.fault(*address) or (200, _tile(ground, encode, address))

        server = SimpleNamespace(url=web_server(answer).url + "/{z}/{x}/{y}.png", asked=[], fault=fault)
        return server

    return start


def error_m(shot, ground):
    """How far the drawn ground is from `ground(longitude, latitude)`, at worst."""
    longitude, latitude, height_m = np.moveaxis(shot.positions, -1, 0)
    return np.abs(height_m - ground(longitude, latitude)).max()
