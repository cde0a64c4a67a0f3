"""One made-up earthquake in the shape of each agency's list, as recorded replies have them.

It struck at 2021-05-06 07:08:09 UTC, at 31 N 103.4 E and 14 km down, with magnitude 6.1.
"""

import json

ORIGIN = 1620284889
BMKG = {
    "Tanggal": "06 Mei 2021", "Jam": "14:08:09 WIB", "DateTime": "2021-05-06T07:08:09+00:00",
    "Coordinates": "31.00,103.40", "Lintang": "31.00 LU", "Bujur": "103.40 BT",
    "Magnitude": "6.1", "Kedalaman": "14 km", "Wilayah": "Contoh",
}  # fmt: skip
CWA = {
    "EarthquakeNo": 110041,
    "EarthquakeInfo": {
        "OriginTime": "2021-05-06 15:08:09",
        "FocalDepth": 14,
        "Epicenter": {"Location": "某縣近海", "EpicenterLatitude": 31, "EpicenterLongitude": 103.4},
        "EarthquakeMagnitude": {"MagnitudeType": "芮氏規模", "MagnitudeValue": 6.1},
    },
    "Intensity": {"ShakingArea": [{"EqStation": [{"StationLatitude": 23.1, "StationLongitude": 121.2}]}]},
}
CENC = {"id": "7", "CATA_ID": "CD20210506150809.00", "O_TIME": "2021-05-06 15:08:09", "EPI_LAT": "31.00"}
CENC |= {"EPI_LON": "103.40", "EPI_DEPTH": 14, "M": "6.1", "LOCATION_C": "某县"}
TAIWAN_WARNING = {
    "ID": 1100041, "ReportTime": "2021-05-06 15:08:15", "ReportNum": 2, "OriginTime": "2021-05-06 15:08:09",
    "HypoCenter": "某縣近海", "Latitude": 31, "Longitude": 103.4, "Magunitude": 6.1, "Depth": 14, "MaxIntensity": "5弱",
}  # fmt: skip
AFAD = {"eventID": "9", "date": "2021-05-06T07:08:09", "latitude": "31", "longitude": "103.4", "depth": "14"}
AFAD |= {"type": "ML", "magnitude": "6.1", "isEventUpdate": False, "lastUpdateDate": None}
_NAMESPACES = 'xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#" xmlns:georss="http://www.georss.org/georss"'
POSITION = "<geo:lat>31.0</geo:lat><geo:long>103.4</geo:long>"
_POINT = "<georss:point>31.0 103.4</georss:point><georss:elev>-14000</georss:elev>"


def rss(*items):
    listed = "".join(f"<item>{one}</item>\n" for one in items)
    return f'<?xml version="1.0"?>\n\t<rss {_NAMESPACES}><channel><title>List</title>{listed}</channel></rss>'


def atom(entry):
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {_NAMESPACES}><title>List</title><entry>{entry}</entry></feed>'


def _elements(record):
    return "".join(f"<{key}>{value}</{key}>" for key, value in record.items())


def _without(record, unwanted):
    return {key: value for key, value in record.items() if key != unwanted}


_CATALOGUED = {"OriginTime": "2021-05-06T15:08:09+08:00", "EpicenterLongitude": "103.4", "EpicenterLatitude": "31"}
_CATALOGUED |= {"FocalDepth": "14", "LocalMagnitude": "6.1"}
_LIVE = {
    "eventid": "bmg2021a",
    "waktu": "2021/05/06  07:08:09.000",
    "lintang": 31,
    "bujur": 103.4,
    "dalam": 14,
    "mag": 6.1,
}
LISTS = {
    name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    for name, value in {
        "BMKG": {"Infogempa": {"gempa": [BMKG]}},
        "BMKG's latest": {"Infogempa": {"gempa": BMKG}},
        "BMKG without DateTime": {"Infogempa": {"gempa": _without(BMKG, "DateTime")}},
        "BMKG as XML": f"<Infogempa><gempa>{_elements(_without(BMKG, 'Coordinates'))}"
        "<point><coordinates>31.00,103.40</coordinates></point></gempa></Infogempa>",
        "BMKG's live list": f"<Infogempa><gempa>{_elements(_LIVE)}</gempa></Infogempa>",
        "CWA": {"success": "true", "result": {"fields": [{"id": "Web"}]}, "records": {"Earthquake": [CWA]}},
        "CWA's bare list": [CWA],
        "CWA's catalogue": {"cwaopendata": {"Dataset": {"Catalog": {"EarthquakeInfo": [_CATALOGUED]}}}},
        "CENC": {"shuju": [CENC], "jieguo": "", "num": 1},
        "CENC for a script": f"({json.dumps({'shuju': [CENC]})})",
        "CENC's bare list": [CENC],
        "AFAD": [AFAD],
        "AFAD in an envelope": {"status": True, "result": [AFAD]},
        "Taiwan's warning": TAIWAN_WARNING,
        "IGN": rss(
            "<title>-Info.terremoto: 06/05/2021 7:08:09</title><link>http://host.example/detail?evid=es2021a</link>"
            "<description>Se ha producido un terremoto de magnitud 6.1 en EJEMPLO en la fecha 06/05/2021 7:08:09 "
            f"en la siguiente localización: 31.0,103.4</description>{POSITION}"
        ),
        "BGS": rss(
            "<description>Origin date/time: Thu, 06 May 2021 07:08:09 ; Location: SOME,WHERE ; Lat/long: 31.0,103.4 ; "
            f"Depth: 14 km ; Magnitude:  6.1</description><link>http://host.example/20210506070800.html</link>{POSITION}"
        ),
        "SSN": rss(
            "<title>6.1, 27 km al SUR de  EJEMPLO, GRO</title><description><![CDATA[ <p>Fecha:2021-05-06 02:08:09 "
            f"(Hora de M&eacute;xico)<br/>Lat/Lon: 31.0/103.4<br/>Profundidad: 14.0 km </p> ]]></description>{POSITION}"
        ),
        "TMD": rss(
            "<title>Somewhere</title><link>https://earthquake.tmd.go.th/inside-info.html?earthquake=7</link>"
            f"{POSITION}<depth>14</depth><magnitude>6.1</magnitude><time>2021-05-06 07:08:09 UTC</time>"
        ),
        "NRCan": atom(
            "<title>2021-05-06 07:08:09 UTC: M6.10 19 km SW of Somewhere, BC</title>"
            "<updated>2021-05-06T00:00:00Z</updated>"
            '<id>https://host.example/?eventid=20210506.0708001</id><category term="known earthquake"/>'
            f"<content>&lt;th&gt;Date and time:&lt;/th&gt;&lt;td&gt;2021-05-06 07:08 UTC&lt;/td&gt;</content>{_POINT}"
        ),
        "USGS": atom(
            "<id>urn:earthquake-usgs-gov:us:1a</id><title>M 6.1 - 2km W of Somewhere</title>"
            '<updated>2021-05-06T08:00:00Z</updated><link href="https://host.example/earthquakes/eventpage/us1a"/>'
            "<summary><![CDATA[<dt>Time</dt><dd>2021-05-06 07:08:09 UTC</dd>"
            f"<dd>2021-05-06 15:08:09 +08:00 at epicenter</dd>]]></summary>{_POINT}"
        ),
        "EMSC": rss(
            "<title>Mw 6.1  SOMEWHERE</title><guid>https://host.example/earthquake.php?id=93</guid>"
            "<pubDate>Thu, 06 May 2021 07:30:00 +0000</pubDate><description><![CDATA[<td>Date time</td>"
            f"<td>&nbsp;2021-05-06   07:08:09.0 UTC</td><td>Depth</td><td>&nbsp;14 km</td>]]></description>{POSITION}"
        ),
        "INGV": atom(
            "<id>smi:host.example/query?eventId=12</id><title>\n2021-05-06 07:08:09 UTC - Magnitude(ML) 6.1 - 1 km NE "
            f"Esempio (CT)\n</title><geo:Point>{POSITION}</geo:Point>"
        ),
    }.items()
}


def solution_of(name):
    return ORIGIN, 31, 103.4, None if name in ("IGN", "INGV") else 14, 6.1
