"""Agencies' nested JSON and GeoRSS, Taiwan's warnings, and JSON whose nesting is unknown."""

import json

import pytest

from feeds.errors import QuakeshadeError
from feeds.report import Intensity, Rejected
from tests.support.agency_lists import BMKG, CWA, LISTS, ORIGIN, POSITION, TAIWAN_WARNING, rss, solution_of
from tests.support.messages import JMA_WARNING, P2P_REPORT, feature, only, records, solution

FLAT = {"id": "a", "time": "2021-05-06T07:08:09Z", "lat": 31, "lon": 103.4, "depth": 14, "mag": 6.1}
LOCAL = FLAT | {"time": "2021-05-06 15:08:09"}


@pytest.mark.parametrize("name", LISTS)
def test_each_is_read_as_a_message_and_as_a_file_without_a_warning(name, read_saved, caplog):
    report = only(LISTS[name])
    assert solution(report) == solution_of(name)
    assert (report.warning, report.event_type) == (name == "Taiwan's warning", "earthquake")
    assert read_saved(LISTS[name].encode("utf-8-sig"), "feed") == [report]
    assert read_saved(LISTS[name], "feed", timezone="UTC") == [report]
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "event_id", "place"),
    [
        ("CWA", "110041", "某縣近海"),
        ("CENC", "CD20210506150809.00", "某县"),
        ("IGN", "es2021a", "EJEMPLO"),
        ("BGS", "20210506070800", "SOME,WHERE"),
        ("NRCan", "20210506.0708001", "19 km SW of Somewhere, BC"),
        ("USGS", "us1a", "2km W of Somewhere"),
        ("INGV", "12", "1 km NE Esempio (CT)"),
    ],
)
def test_the_agency_s_identifier_and_place_are_kept(name, event_id, place):
    report = only(LISTS[name])
    assert (report.event_id, report.place, report.updated_time) == (event_id, place, None)


def test_taiwan_s_small_earthquakes_share_a_number_but_stay_apart():
    later = CWA["EarthquakeInfo"] | {"OriginTime": "2021-05-06 15:20:00"}
    small = [CWA | {"EarthquakeNo": 110000}, {"EarthquakeNo": 110000, "EarthquakeInfo": later}]
    assert len({report.event_id for report in records({"records": {"Earthquake": small}})}) == 2


@pytest.mark.parametrize(
    ("words", "warns"),
    [
        ("Berpotensi tsunami", True),
        ("Potensi TSUNAMI untuk diteruskan pada masyarakat", True),
        ("Tidak dirasakan, berpotensi terjadi tsunami", True),
        ("Tidak berpotensi tsunami", False),
        ("Gempa ini TIDAK  BERPOTENSI TSUNAMI", False),
        ("Gempa ini dirasakan untuk diteruskan pada masyarakat", False),
    ],
)
def test_bmkg_s_word_on_a_tsunami_is_a_warning(words, warns):
    earthquake, *others = records({"Infogempa": {"gempa": BMKG | {"Potensi": words}}})
    assert solution(earthquake) == solution_of("BMKG")
    found = [(one.agency, one.updated_time, one.tsunami.level, one.tsunami.areas[0].name) for one in others]
    assert found == [("BMKG", ORIGIN, "unknown", "Indonesia")] * warns
    (damaged,) = records({"Infogempa": {"gempa": BMKG | {"Potensi": words, "Coordinates": ""}}})
    assert damaged.warning == warns


@pytest.mark.parametrize("point", [(-74.18, 3.46), (-71.9, -31.6), (-99.1, 17.0), (142.4, 38.3)])
@pytest.mark.parametrize("order", [1, -1])
def test_the_sgc_s_points_are_read_in_either_order(point, order):
    properties = {"utcTime": "2021-05-06 07:08", "localTime": "2021-05-06 02:08", "mag": 6.1}
    report = only(feature(properties, (*point[::order], 14)))
    assert (report.longitude, report.latitude, report.origin_time) == (*point, ORIGIN - 9)


@pytest.mark.parametrize("mark", [{"type": "drill"}, {"mode": "drill"}, {"status": "Simulacro"}, {"status": "演练"}])
def test_a_drill_is_a_test_by_its_type_or_in_another_language(mark):
    assert only(FLAT | mark).test


def test_json_s_hemispheres_and_local_times_are_not_passed_over():
    assert solution(only(FLAT | {"lat_dir": "S", "lon_dir": "W"}))[1:3] == (-31, -103.4)
    local = {"local_time": LOCAL["time"], "lat": 31, "lon": 103.4, "mag": 6.1}
    assert "states no zone" in only(local).reason
    assert only(local, timezone="+08:00").origin_time == ORIGIN


def test_keys_that_only_look_like_a_clock_or_a_zone_cost_no_record():
    assert only(FLAT | {"time": 1620284400, "duration": "00:12"}).origin_time == 1620284400
    assert only(FLAT | {"time": "2021-05-06 07:08:09", "tz": -480}).origin_time == ORIGIN


def test_json_tells_of_a_magnitude_or_a_clock_that_it_did_not_find(read_saved, caplog):
    read_saved(json.dumps([{"date": "2021-05-06", "t": 70809, "lat": 31, "lon": 103.4, "size": 6.1}]), "unsized.json")
    assert "no magnitude was recognised" in caplog.text and "no time of day was recognised" in caplog.text


def test_a_bad_record_costs_no_other_and_an_empty_list_is_quiet():
    bad, good = records({"Infogempa": {"gempa": [BMKG | {"Coordinates": ""}, BMKG]}})
    assert ("no latitude" in bad.reason, good.magnitude) == (True, 6.1)
    assert records({"Infogempa": {"gempa": []}}) == records({"shuju": []}) == records(rss()) == []


@pytest.mark.parametrize("more", [{}, {"type": "cwa_eew"}, {"type": "cwa_eew", "EventID": "1100041"}])
@pytest.mark.parametrize(("written", "level"), [("5弱", 4.5), ("4級", 3.5), ("4", 3.5)])
def test_taiwan_s_warning_is_one_by_either_route(more, written, level):
    report = only(TAIWAN_WARNING | more | {"MaxIntensity": written})
    assert (report.event_id, report.agency, report.serial, report.warning) == ("1100041", "CWA", 2, True)
    assert (report.origin_time, report.updated_time) == (ORIGIN, ORIGIN + 6)
    assert report.max_intensity == Intensity("shindo", level)


def test_taiwan_s_warning_can_be_cancelled_and_a_damaged_one_is_never_an_entry():
    assert only({"type": "cwa_eew", "ID": 1100041, "isCancel": True}).cancelled
    for lost in ("ID", "Latitude"):
        record = only({key: value for key, value in TAIWAN_WARNING.items() if key != lost})
        assert (type(record), record.warning) == (Rejected, True)


@pytest.mark.parametrize(
    ("comment", "magnitude", "kind"),
    [
        ("火山で大規模な噴火が発生しました。", -1, "volcanic eruption"),
        ("この地震と噴火との関係は不明です。", 6.1, "earthquake"),
        ("", -1, "earthquake"),
    ],
)
def test_an_eruption_is_not_listed_as_an_earthquake(comment, magnitude, kind):
    message = json.loads(json.dumps(P2P_REPORT)) | {"comments": {"freeFormComment": comment}}
    message["earthquake"]["hypocenter"]["magnitude"] = magnitude
    assert only(message).event_type == kind


def test_nrcan_s_older_items_are_to_the_minute_and_may_have_a_decimal_comma():
    text = "Earthquake 3 km N of Somewhere, NS<br/><b>magnitude: </b>4,5<br/><b>time: </b>2021-05-06 07:08 UT<br/>"
    where = '<georss:where><Point xmlns="http://www.opengis.net/gml"><pos>44.11 -66.23</pos></Point></georss:where>'
    report = only(rss(f"<guid>12</guid><description><![CDATA[{text}]]></description>{where}"))
    assert solution(report) == (ORIGIN - 9, 44.11, -66.23, None, 4.5)
    assert (report.to_the_minute, report.place) == (True, "3 km N of Somewhere, NS")


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("<title>M 6.1 Somewhere</title><pubDate>Thu, 06 May 2021 07:30:00 GMT</pubDate>", "no time"),
        ("<title>M 6.1</title><description>Time: 2021-05-06 15:08:09</description>", "no time"),
        ("<title>M 6.1</title><description>Time: 2021-05-06 15:08:09 UTC+8</description>", "no time"),
        ("<title>Fire on the M5</title><description>Time: 2021-05-06 07:08:09 UTC</description>", "no magnitude"),
    ],
)
def test_an_item_that_does_not_settle_its_earthquake_is_refused(item, cause):
    assert cause in only(rss(item + POSITION)).reason


def test_rss_without_positions_is_refused():
    with pytest.raises(QuakeshadeError, match="none of its items has a GeoRSS position"):
        records(rss("<title>News</title>"))


@pytest.mark.parametrize(
    "message",
    [
        {"status": "ok", "data": {"count": 1, "events": [FLAT]}},
        {"latest": FLAT},
        {key: FLAT[key] for key in ("id", "time", "lat", "lon")} | {"size": {"mag": 6.1, "depth": 14}},
        [{"id": "a", "origin": {key: FLAT[key] for key in ("time", "lat", "lon", "depth")}, "mag": {"value": 6.1}}],
        {"events": [FLAT | {"depth": {"value": 14000, "unit": "m"}}], "stations": [{"lat": 1, "lon": 2}]},
        {"events": [LOCAL | {"timezone": "Asia/Shanghai"}]},
    ],
)
def test_unknown_nesting_is_read_where_there_is_one_way(message):
    report = only(message)
    assert (report.event_id, *solution(report)) == ("a", ORIGIN, 31, 103.4, 14, 6.1)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"events": [LOCAL]}, "states no zone"),
        ({"status": 401, "data": []}, "it has no latitude"),
        ({"today": [FLAT], "forecast": [FLAT]}, "several places"),
        ({"events": [FLAT | {"town": {"lat": 1, "lon": 2}}]}, "latitude in both"),
        ({"test": True, "data": JMA_WARNING}, "test or a cancellation"),
        ({"op": "delete", "events": [FLAT]}, "test or a cancellation"),
        ({"date": "2021-05-06", "klok": "07:08:09", "lat": 31, "lon": 103.4}, "time of day may be in 'klok'"),
    ],
)
def test_unknown_json_is_refused_where_a_guess_could_be_wrong(message, cause):
    assert cause in only(message).reason


def test_a_zone_can_be_given_and_one_that_is_assumed_is_told(read_saved, caplog):
    assert only({"events": [LOCAL]}, timezone="+08:00").origin_time == ORIGIN
    assert not caplog.text
    assert read_saved(json.dumps([LOCAL, LOCAL]), "zoneless.json")[0].origin_time == ORIGIN + 8 * 3600
    assert caplog.text.count("state no zone and were read as UTC") == 1


def test_a_feature_s_assumed_zone_is_told_too(read_saved, caplog):
    read_saved(json.dumps(feature({"time": LOCAL["time"], "mag": 6.1})), "zoneless.geojson")
    assert "state no zone and were read as UTC" in caplog.text


def test_a_known_warning_stays_one_inside_an_envelope():
    assert only({"channel": "eew", "payload": JMA_WARNING}) == only(JMA_WARNING)


def test_a_tsunami_centres_index_is_refused_and_never_taken_for_a_list_of_earthquakes():
    index = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#"><entry>
    <title>Tsunami warning, M 8.1</title><updated>2021-05-06T07:18:09Z</updated><geo:lat>12</geo:lat>
    <geo:long>144</geo:long><link rel="related" href="http://127.0.0.1/cap.xml" type="application/cap+xml"/>
    </entry></feed>"""
    with pytest.raises(QuakeshadeError, match="index of CAP alerts"):
        records(index)
