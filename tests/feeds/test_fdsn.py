import random
from dataclasses import replace

import pytest

from feeds.errors import QuakeshadeError
from feeds.fdsn import fetch
from feeds.providers import PROVIDERS
from tests.support.agencies import FdsnService, Quake, fdsn_text, seconds
from tests.support.mosquitto import free_port

START, END = seconds("2023-02-06T00:00:00"), seconds("2023-02-16T00:00:00")


def sequence(count):
    """Crowded at first, as aftershocks are, and spread across 180 degrees."""
    draw = random.Random(1)
    return [
        Quake(
            f"q{number}",
            START - 10 + round((END - START + 9000) * draw.random() ** 3),
            latitude=round(draw.uniform(-30, -10), 2),
            longitude=round(draw.uniform(165, 180), 2) * draw.choice((1, -1)),
            magnitude=round(draw.uniform(2.5, 5), 1),
        )
        for number in range(count)
    ]


def names(reports):
    return sorted(report.event_id.rpartition("/")[2] for report in reports)


def within(quakes):
    return sorted(quake.id for quake in quakes if START <= quake.time <= END)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_gets_exactly_the_events_asked_for_from_each_provider(web_server, monkeypatch, provider):
    quakes = sequence(900)
    server = web_server(FdsnService(provider, quakes, cap=50))
    dialect = PROVIDERS[provider].dialect
    small = replace(dialect, page_size=dialect.page_size and 50, pause_s=0)
    monkeypatch.setitem(PROVIDERS, provider, PROVIDERS[provider]._replace(url=server.url, dialect=small))
    shares = []
    reports = list(fetch(provider, START, END, region=(170, -25, -170, -10), min_magnitude=3, progress=shares.append))
    wanted = (
        quake for quake in quakes if abs(quake.longitude) >= 170 and quake.latitude >= -25 and quake.magnitude >= 3
    )
    assert names(reports) == within(wanted)
    assert {report.catalog for report in reports} == {provider}
    assert {request.status for request in server.requests} <= {200, 204, 413}
    assert shares == sorted(shares) and shares[-1] == 1 and len(set(shares)) > 4


LONGITUDES = [-179.5, -170, -90, -10, -0.001, 0, 0.001, 10, 90, 170, 179.5]
BOXES = [
    (-180, 180, LONGITUDES),
    (0, 360, LONGITUDES),
    (-10, 10, [-10, -0.001, 0, 0.001, 10]),
    (-10, 0, [-10, -0.001, 0]),
    (0, 10, [0, 0.001, 10]),
    (-180, 0, [-179.5, -170, -90, -10, -0.001, 0]),
    (0, 180, [0, 0.001, 10, 90, 170, 179.5]),
    (-175, 175, LONGITUDES[1:-1]),
    (170, -170, [-179.5, -170, 170, 179.5]),
    (170, 190, [-179.5, -170, 170, 179.5]),
    (170, 5, [-179.5, -170, -90, -10, -0.001, 0, 0.001, 170, 179.5]),
    (-5, -175, [-179.5, -0.001, 0, 0.001, 10, 90, 170, 179.5]),
]


def round_the_world(provider):
    return FdsnService(provider, [Quake(f"at{degrees}", START, longitude=degrees) for degrees in LONGITUDES])


@pytest.mark.parametrize("provider", ["geonet", "gfz"])
def test_every_box_gets_its_events_however_the_provider_counts_longitudes(web_server, provider):
    url = f"fdsn+{web_server(round_the_world(provider)).url}"
    for west, east, inside in BOXES:
        by_region = fetch(url, START, END, region=(west, -90, east, 90))
        by_url = fetch(f"{url}?minlongitude={west}&maxlongitude={east}&minmagnitude=3", START, END)
        for reports in (by_region, by_url):
            assert sorted(report.longitude for report in reports) == inside, (west, east)


@pytest.mark.parametrize(("west", "east", "inside"), [BOXES[0], BOXES[2], BOXES[8]])
async def test_a_box_in_the_url_of_a_polled_geonet_service_gets_its_events(web_server, watching, west, east, inside):
    url = f"fdsn+{web_server(round_the_world('geonet')).url}?minlon={west}&maxlon={east}"
    watcher = watching(url, catalog="geonet", now=lambda: START + 600)
    await watcher.becomes("up")
    await watcher.stored()
    assert sorted(report.longitude for report in watcher.reports) == inside


@pytest.mark.parametrize("provider", ["usgs", "geonet", "gfz"])
def test_finds_out_the_limits_of_an_unknown_service(web_server, provider):
    quakes = sequence(300)
    server = web_server(FdsnService(provider, quakes, cap=60))
    reports = list(fetch(f"fdsn+{server.url}", START, END))
    assert names(reports) == within(quakes)
    assert {report.catalog for report in reports} == {server.url.removeprefix("http://")}


@pytest.mark.parametrize("habit", [{"limit": "70"}, {"offset": "1"}, {"limit": "20000", "offset": "1"}])
def test_a_service_that_silently_caps_or_ignores_paging_loses_nothing(web_server, habit):
    service = FdsnService("gfz", sequence(1300))

    def answer(request):
        request.query |= {**habit, "format": "text"}
        return service(request)

    assert names(set(fetch(f"fdsn+{web_server(answer).url}", START, END))) == within(service.quakes)


def test_waits_for_a_busy_service(web_server):
    service = FdsnService("ingv", sequence(10))
    server = web_server(lambda request: service(request) if server.requests else (429, b"", {"Retry-After": "0"}))
    assert names(fetch(f"fdsn+{server.url}/fdsnws/event/1/", START, END)) == within(service.quakes)


def test_a_bad_record_is_skipped_and_reported(web_server, caplog):
    body = fdsn_text([Quake("good", START), Quake("bad", START, latitude=123)])
    assert names(fetch(f"fdsn+{web_server(lambda request: (200, body)).url}", START, END)) == ["good"]
    assert len(caplog.messages) == 1 and "latitude" in caplog.text


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((400, b"Error 400: Bad Request\n\nminmagnitude is\x1b wrong"), "400 Bad Request; .*minmagnitude is wrong"),
        ((404, b""), "404 Not Found; check the URL"),
        ((413, b""), "even one second"),
        ((200, b"<html>Welcome</html>"), "cannot be read"),
    ],
)
def test_a_refusal_is_one_line_with_its_cause(web_server, reply, cause):
    with pytest.raises(QuakeshadeError, match=rf"^fdsn\+http://127.0.0.1:\d+: .*{cause}"):
        list(fetch(f"fdsn+{web_server(lambda request: reply).url}", START, END))


def test_an_unreachable_service_fails_at_once():
    with pytest.raises(QuakeshadeError, match="connection refused"):
        list(fetch(f"fdsn+http://127.0.0.1:{free_port()}", START, END))


def test_import_stores_a_download(cli, web_server):
    service = FdsnService("gfz", sequence(20))
    done = cli("import", f"fdsn+{web_server(service).url}", "--start", "2023-02-06", "--end", "2023-02-16")
    assert done.returncode == 0, done.stderr
    assert len(cli("events", "--format", "csv").stdout.splitlines()) == 1 + len(within(service.quakes))
