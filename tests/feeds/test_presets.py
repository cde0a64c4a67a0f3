"""Each preset against a loopback server with the documented habits of the real one."""

import asyncio
import json
import logging
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed

from feeds.errors import QuakeshadeError
from feeds.sources import open_feed
from tests.support.agencies import FdsnService, Quake, emsc_feature, geonet_geojson, seconds, usgs_geojson
from tests.support.agency_lists import LISTS, ORIGIN, solution_of
from tests.support.messages import solution
from tests.support.tsunami import jma
from tests.support.watching import until

NOW = seconds("2025-03-05T12:00:00")
HOUR, DAY = 3600, 86400


def start(watching, preset, address, **settings):
    return watching(preset, address=address, now=lambda: NOW, **settings)


def catalogs(watcher):
    return {report.catalog for report in watcher.reports}


async def test_usgs_fills_the_gap_and_learns_of_deletions(web_server, watching):
    service = FdsnService(
        "usgs",
        [
            Quake("us-known", NOW - 5 * DAY),
            Quake("us-deleted", NOW - 6 * DAY, updated=NOW - DAY, deleted=True),
            Quake("us-gap", NOW - 2 * DAY),
        ],
    )

    def answer(request):
        if request.path == "/earthquakes/feed/v1.0/summary/all_hour.geojson":
            return 200, usgs_geojson(quake for quake in service.quakes if quake.time > NOW - HOUR)
        return service(request)

    watcher = start(watching, "usgs", web_server(answer).url, last_received=NOW - 3 * DAY, interval_s=0.02)
    await watcher.has(2)
    service.quakes.append(Quake("us-new", NOW - 100))
    await watcher.has(3)
    assert [(r.event_id, r.cancelled, d.backfill) for d in watcher.deliveries for r in d.reports] == [
        ("us-deleted", True, True),
        ("us-gap", False, True),
        ("us-new", False, False),
    ]
    assert catalogs(watcher) == {"usgs"}


async def test_geonet_reads_deletions_from_its_api_and_the_gap_from_its_service(web_server, watching):
    quakes = [Quake(f"2025p{number:06}", NOW - 1000 * number, deleted=number == 3) for number in range(1, 151)]
    service = FdsnService("geonet", quakes, cap=60)

    def answer(request):
        if request.path != "/quake":
            return service(request)
        if request.query != {"MMI": "-1"} or request.headers["Accept"] != "application/vnd.geo+json;version=2":
            return 400, b""
        return 200, geonet_geojson(quakes[:100])

    server = web_server(answer)
    watcher = start(watching, "geonet", server.url, last_received=NOW - 2 * DAY)
    await until(lambda: set(watcher.ids) == {quake.id for quake in quakes})
    assert [report.event_id for report in watcher.reports if report.cancelled] == ["2025p000003"]
    assert {request.status for request in server.requests} <= {200, 204, 413}
    assert catalogs(watcher) == {"geonet"}


@pytest.mark.parametrize("last_received", [None, NOW - HOUR])
async def test_geonets_service_does_not_overwrite_what_its_api_lists(web_server, watching, last_received):
    listed = [Quake("revised", NOW - 300, magnitude=6.4), Quake("twin", NOW - 299)]
    rows = [Quake("revised", NOW - 300, magnitude=4.1), Quake("twin", NOW - 299, type="duplicate")]
    service = FdsnService("geonet", [*rows, Quake("unlisted", NOW - 900)])
    server = web_server(lambda request: (200, geonet_geojson(listed)) if request.path == "/quake" else service(request))
    watcher = start(watching, "geonet", server.url, last_received=last_received)
    await until(lambda: "unlisted" in watcher.ids)
    assert sorted((report.event_id, report.magnitude, report.cancelled) for report in watcher.reports) == [
        ("revised", 6.4, False),
        ("twin", 4, False),
        ("twin", 4, True),
        ("unlisted", 4, False),
    ]


async def test_geonets_service_waits_while_the_api_cannot_say_what_it_lists(web_server, watching):
    listed = geonet_geojson([Quake("revised", NOW - 300, magnitude=6.4)])
    replies = [listed, b"<html>Sorry</html>"]
    service = FdsnService("geonet", [Quake("revised", NOW - 300, magnitude=4.1), Quake("unlisted", NOW - 900)])

    def answer(request):
        return (200, replies.pop(0) if replies else listed) if request.path == "/quake" else service(request)

    watcher = start(watching, "geonet", web_server(answer).url)
    await until(lambda: "unlisted" in watcher.ids)
    assert [(report.event_id, report.magnitude) for report in watcher.reports] == [("revised", 6.4), ("unlisted", 4)]


@pytest.mark.parametrize("preset", ["gfz", "ingv", "sed"])
async def test_a_polled_service_shows_a_revision_and_pages_through_a_gap(web_server, watching, preset):
    service = FdsnService(preset, [Quake(str(number), NOW - 200 * number) for number in range(1, 1201)])
    server = web_server(service)
    watcher = start(watching, preset, server.url, last_received=NOW - 3 * DAY, interval_s=0.02)
    await watcher.becomes("up")
    await watcher.stored()
    assert sorted(map(int, watcher.ids)) == list(range(1, 1201))
    service.quakes[50] = Quake("51", service.quakes[50].time, magnitude=5.5, updated=NOW)
    await watcher.has(1201)
    assert [(report.event_id, report.magnitude) for report in watcher.reports[1200:]] == [("51", 5.5)]
    assert {request.status for request in server.requests} <= {200, 204}
    assert catalogs(watcher) == {preset}


@pytest.mark.parametrize(("gap_s", "backfill"), [(1, False), (301, True)])
async def test_emsc_fills_the_gap_after_every_reconnection(socket_server, watching, gap_s, backfill):
    service = FdsnService("emsc", [Quake("20250305_0000001", NOW - HOUR)])
    server = await socket_server("/standing_order/websocket", answer=service)
    clock = [NOW]
    watcher = watching("emsc", address=server.address, now=lambda: clock[0])
    await watcher.has(1)
    await server.send(json.dumps({"action": "create", "data": emsc_feature(Quake("20250305_0000002", NOW - 600))}))
    await watcher.has(2)
    service.quakes.append(Quake("20250305_0000003", NOW - 300))
    server.cut()
    await watcher.becomes("down")
    clock[0] += gap_s
    await watcher.has(3)
    assert [(d.reports[0].event_id[-1], d.backfill) for d in watcher.deliveries] == [
        ("1", True),
        ("2", False),
        ("3", backfill),
    ]
    assert {(report.catalog, report.depth_km) for report in watcher.reports} == {("emsc", 10)}


async def test_a_failing_archive_shows_but_leaves_the_stream_up(socket_server, watching):
    server = await socket_server("/standing_order/websocket", answer=lambda request: (503, b""))
    watcher = start(watching, "emsc", server.address, last_received=NOW - 3 * DAY)
    await until(lambda: watcher.healths and watcher.health.fault)
    assert watcher.health.fault.startswith("no backfill: the server answered 503")
    await server.send(json.dumps({"action": "update", "data": emsc_feature(Quake("live", NOW - 600))}))
    await watcher.has(1)
    server.answer = FdsnService("emsc", [Quake("missed", NOW - 2 * DAY)])
    await until(lambda: not watcher.health.fault)
    await watcher.stored()
    assert (watcher.ids, watcher.states) == (["live", "missed"], ["connecting", "up"])


def wolfx(channel, name):
    """The third report of an earthquake at 03:00 UTC."""
    if channel.endswith("list"):
        japanese = {"time": "2025/03/05 12:00", "time_full": "2025/03/05 12:00:00", "shindo": "3", "depth": "20km"}
        chinese = {"type": "reviewed", "time": "2025-03-05 11:00:00", "intensity": "5", "depth": "20"}
        entry = {"EventID": name, "magnitude": "5.0", "latitude": "30.0", "longitude": "120.0", "location": "某地"}
        return {"No1": entry | (japanese if channel == "jma_eqlist" else chinese), "md5": name}
    warning = {"EventID": name, "Latitude": 30.0, "Longitude": 120.0, "Depth": 20}
    if channel == "jma_eew":
        return warning | {"OriginTime": "2025/03/05 12:00:00", "Serial": 3, "Magunitude": 5.0, "isCancel": False}
    spelling = {"EventID": f"{name}_3", "Magunitude": 5.0} if channel in ("sc_eew", "fj_eew") else {"Magnitude": 5.0}
    if channel == "cwa_eew":
        spelling = {"ID": warning.pop("EventID"), "Magunitude": 5.0}
    return warning | {"OriginTime": "2025-03-05 11:00:00", "ReportNum": 3, **spelling}


WOLFX = [
    ("wolfx-jma", "jma_eew", "jma-eew"),
    ("wolfx-cenc", "cenc_eew", "cenc-eew"),
    ("wolfx-sichuan", "sc_eew", "sichuan-eew"),
    ("wolfx-fujian", "fj_eew", "fujian-eew"),
    ("wolfx-chongqing", "cq_eew", "chongqing-eew"),
    ("wolfx-taiwan", "cwa_eew", "cwa-eew"),
    ("wolfx-jma-list", "jma_eqlist", "jma"),
    ("wolfx-cenc-list", "cenc_eqlist", "cenc"),
]
HEARTBEAT = json.dumps({"type": "heartbeat", "ver": 1, "id": "1", "timestamp": 1741176000000})


@pytest.mark.parametrize(("preset", "channel", "catalog"), WOLFX)
async def test_wolfx_answers_heartbeats_and_tells_the_last_report_from_a_live_one(
    socket_server, watching, preset, channel, catalog
):
    def answer(request):
        return (200, json.dumps(wolfx(channel, "old")).encode()) if request.path == f"/{channel}.json" else (404, b"")

    server = await socket_server(f"/{channel}", lambda socket: socket.send(HEARTBEAT), answer)
    watcher = start(watching, preset, server.address)
    await until(lambda: watcher.reports and server.heard)
    pong = json.dumps({"type": "pong", "timestamp": 1741176000000})
    await server.send(pong, json.dumps({"type": channel, **wolfx(channel, "new")}))
    await watcher.has(2)
    assert server.heard == ["ping"]
    assert [(r.event_id, d.backfill) for d in watcher.deliveries for r in d.reports] == [("old", True), ("new", False)]
    assert {(r.catalog, r.origin_time, r.magnitude) for r in watcher.reports} == {(catalog, NOW - 9 * HOUR, 5)}
    assert watcher.health.rejects == 0


async def test_wolfx_channels_on_one_socket_keep_their_own_catalogues(socket_server, watching):
    server = await socket_server("/all_eew")
    watcher = watching(server.url, catalog="wolfx")
    await watcher.becomes("up")
    await server.send(*(json.dumps({"type": channel, **wolfx(channel, "same")}) for _, channel, _ in WOLFX))
    await watcher.has(len(WOLFX))
    assert [report.catalog for report in watcher.reports] == [catalog for _, _, catalog in WOLFX]


async def test_p2pquake_keeps_reports_and_warnings_apart_and_ignores_the_rest(socket_server, watching):
    hypocentre = {"name": "某地", "latitude": 38.0, "longitude": 142.0, "depth": 30, "magnitude": 6.0}
    time = "2025/03/05 12:00:00"
    report = {"code": 551, "id": "a", "time": time, "issue": {"time": time, "type": "Destination"}}
    report["earthquake"] = {"time": time, "hypocenter": hypocentre, "maxScale": 45}
    warning = {"code": 556, "id": "b", "time": time, "issue": {"time": time, "eventId": "20250305", "serial": "1"}}
    warning |= {"cancelled": False, "earthquake": {"originTime": time, "hypocenter": hypocentre}, "areas": []}

    def answer(request):
        asked = request.path, request.query
        if asked == ("/v2/history", {"codes": "552", "limit": "20"}):
            return 200, b"[%b]" % jma(1.7e9, {"宮城県": "Warning"})
        right = asked == ("/v2/history", {"codes": "551,556", "limit": "100"})
        return (200, json.dumps([report]).encode()) if right else (400, b"")

    server = await socket_server("/v2/ws", answer=answer)
    watcher = start(watching, "p2pquake", server.address)
    await watcher.has(2)
    await server.send(json.dumps({"code": 555, "id": "c", "time": time, "areas": []}), json.dumps(warning))
    await server.send(jma(1.7e9 + 60, {}).decode())
    await watcher.has(4)
    assert [(r.catalog, d.backfill, bool(r.tsunami)) for d in watcher.deliveries for r in d.reports] == [
        ("p2pquake", True, False),
        ("p2pquake", True, True),
        ("p2pquake-eew", False, False),
        ("p2pquake", False, True),
    ]
    assert watcher.health.rejects == 0


async def test_p2pquake_lives_on_its_count_of_peers_and_is_down_without_it(socket_server, watching):
    assert open_feed("p2pquake", client_id=None).silence_s == 1200
    server = await socket_server("/v2/ws", answer=lambda request: (200, b"[]"))
    watcher = start(watching, "p2pquake", server.address, silence_s=0.5)
    await watcher.becomes("down")
    assert watcher.health.fault.startswith("silent for more than 0.5 s")
    peers = json.dumps({"code": 555, "_id": "c", "time": "2025/03/05 21:00:00.000", "areas": []})
    async with asyncio.timeout(60):
        while watcher.health.state != "up":
            with suppress(ConnectionClosed):
                await server.send(peers)
            await asyncio.sleep(0.05)
    assert (watcher.reports, watcher.health.rejects) == ([], 0)


@pytest.mark.parametrize(
    ("preset", "path", "sample"),
    [
        ("ign", "/ign/RssTools/sismologia.xml", "IGN"),
        ("bgs", "/feeds/MhSeismology.xml", "BGS"),
        ("nrcan", "/cache/earthquakes/canada-en.atom", "NRCan"),
        ("ssn", "/rss/ultimos-sismos.xml", "SSN"),
    ],
)
async def test_a_polled_list_shows_a_revision(web_server, watching, preset, path, sample):
    replies = [LISTS[sample]]
    server = web_server(lambda request: (200, replies[-1].encode()) if request.path == path else (404, b""))
    watcher = start(watching, preset, server.url, interval_s=0.02)
    await watcher.has(1)
    replies.append(LISTS[sample].replace("6.1", "6.3"))
    await watcher.has(2)
    first, second = watcher.reports
    assert (solution(first), second.event_id, second.magnitude) == (solution_of(sample), first.event_id, 6.3)
    assert (catalogs(watcher), watcher.health.rejects) == ({preset}, 0)


async def test_bmkg_joins_its_three_lists(web_server, watching):
    lists = {
        "autogempa": LISTS["BMKG's latest"],
        "gempaterkini": LISTS["BMKG"],
        "gempadirasakan": LISTS["BMKG"].replace("T07:", "T05:"),
    }
    pages = {f"/DataMKG/TEWS/{name}.json": text.encode() for name, text in lists.items()}
    watcher = start(watching, "bmkg", web_server(lambda request: (200, pages[request.path])).url)
    await watcher.has(3)
    assert {report.origin_time for report in watcher.reports} == {ORIGIN, ORIGIN - 2 * HOUR}
    assert (len(set(watcher.ids)), catalogs(watcher)) == (2, {"bmkg"})


async def test_afad_is_asked_for_the_whole_gap_in_utc(web_server, watching):
    def answer(request):
        assert request.path == "/apigateway/deprem/apiv2/event/filter"
        within = seconds(request.query["start"]) <= ORIGIN < seconds(request.query["end"])
        return 200, LISTS["AFAD"].encode() if within else b"[]"

    watcher = watching(
        "afad", address=web_server(answer).url, now=lambda: ORIGIN + 12 * DAY, last_received=ORIGIN - DAY
    )
    await watcher.becomes("up")
    await watcher.has(1)
    assert [(report.catalog, *solution(report)) for report in watcher.reports] == [("afad", *solution_of("AFAD"))]


@pytest.mark.parametrize("failure", [(401, b""), (500, b""), (200, b"<html>Sorry</html>")])
async def test_the_cwa_gets_its_key_and_nothing_shows_it(web_server, watching, monkeypatch, caplog, failure):
    with pytest.raises(QuakeshadeError, match="asks for a key"):
        open_feed("cwa", client_id=None)
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CWA_KEY", "CWA-S3CRET")
    replies = [(200, LISTS["CWA"].encode())]
    server = web_server(lambda request: replies[-1] if request.query == {"Authorization": "CWA-S3CRET"} else (401, b""))
    watcher = start(watching, "cwa", server.url, password_env="CWA_KEY", interval_s=0.02)
    await watcher.has(2)
    replies.append(failure)
    await watcher.becomes("down")
    assert {request.path[-11:] for request in server.requests} == {"E-A0015-001", "E-A0016-001"}
    assert {(report.catalog, *solution(report)) for report in watcher.reports} == {("cwa", *solution_of("CWA"))}
    assert "S3CRET" not in f"{caplog.text}{watcher.healths}{watcher.deliveries}{watcher.feed}"


@pytest.mark.shared
@pytest.mark.parametrize(
    ("preset", "path", "sample", "catalog"),
    [
        ("usgs", "", "usgs-geojson/all_hour_2017.geojson", "usgs"),
        ("emsc", "/standing_order/websocket", "emsc-json/turkey.json", "emsc"),
        ("geonet", "", "geonet/quake_mmi6_deleted.json", "geonet"),
        ("afad", "", "afad/apiv2.json", "afad"),
        ("gfz", "", "fdsn-text/gfz_2026.txt", "gfz"),
        ("ingv", "", "fdsn-text/ingv_2026.txt", "ingv"),
        ("wolfx-jma", "/jma_eew", "wolfx/jma_eew_http_final.json", "jma-eew"),
        ("wolfx-cenc", "/cenc_eew", "wolfx/cenc_eew.json", "cenc-eew"),
        ("wolfx-sichuan", "/sc_eew", "wolfx/sc_eew.json", "sichuan-eew"),
        ("wolfx-jma-list", "/jma_eqlist", "wolfx/jma_eqlist.json", "jma"),
        ("wolfx-cenc-list", "/cenc_eqlist", "wolfx/cenc_eqlist.json", "cenc"),
        ("p2pquake", "/v2/ws", "p2pquake/history_556.json", "p2pquake-eew"),
    ],
)
async def test_recorded_replies(socket_server, watching, shared, preset, path, sample, catalog):
    body = (shared / "feeds/samples" / sample).read_bytes()
    server = await socket_server(path, answer=lambda request: (200, body))
    watcher = start(watching, preset, server.address)
    await until(lambda: watcher.healths and watcher.health.last_report)
    await watcher.stored()
    assert (catalogs(watcher), watcher.health.rejects) == ({catalog}, 0)
