"""Made-up messages in each wire format, and short ways to read them."""

import json
from datetime import datetime

import pytest

from feeds.files import read_catalog
from feeds.formats import parse
from feeds.formats.options import ReadOptions


def utc(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


def records(message, **options):
    if not isinstance(message, str | bytes):
        message = json.dumps(message, ensure_ascii=False)
    return list(parse(message.encode() if isinstance(message, str) else message, "feed", ReadOptions(**options)))


def only(message, **options):
    (record,) = records(message, **options)
    return record


def solution(report):
    return report.origin_time, report.latitude, report.longitude, report.depth_km, report.magnitude


def as_obspy_sees(each):
    found = each.preferred_origin() or each.origins[0]
    size = each.preferred_magnitude() or next(iter(each.magnitudes), None)
    depth = None if found.depth is None else found.depth / 1000
    values = (found.time.timestamp, found.latitude, found.longitude, depth, size and size.mag)
    return pytest.approx(values, abs=1e-5)


@pytest.fixture
def read_saved(tmp_path):
    """Saves text or bytes as a file, and reads that as a catalogue."""

    def read(content, name="saved.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_catalog(tmp_path / name, ReadOptions(**options)))

    return read


def quakeml(events, flavour=""):
    return (
        f'<?xml version="1.0"?>\n<q:quakeml xmlns="http://quakeml.org/xmlns/bed{flavour}/1.2" '
        f'xmlns:q="http://quakeml.org/xmlns/quakeml{flavour}/1.2">\n<eventParameters publicID="smi:test/all">\n'
        f"{events}\n</eventParameters></q:quakeml>"
    )


def origin(name="o1", latitude=31.0, more=""):
    return (
        f'<origin publicID="smi:test/{name}"><time><value>2021-05-06T07:08:09.5Z</value></time>'
        f"<latitude><value>{latitude}</value></latitude><longitude><value>103.4</value></longitude>"
        f"<depth><value>14000</value></depth>{more}</origin>"
    )


def magnitude(name="m1", value=6.1, more=""):
    return f'<magnitude publicID="smi:test/{name}"><mag><value>{value}</value></mag><type>Mw</type>{more}</magnitude>'


def event(content, name="e1"):
    return f'<event publicID="smi:test/{name}">{content}</event>'


SOLUTION = (utc("2021-05-06T07:08:09.5"), 31.0, 103.4, 14.0, 6.1)
"""What every message here says."""

FDSN_TEXT = (
    "#EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|MagType|Magnitude|MagAuthor|"
    "EventLocationName\nab1|2021-05-06T07:08:09.5|31.0|103.4|14|xx|Cat|XX|ab1|Mw|6.1|xx|Hills, Sichuan\n"
)
SHAKEALERT = """<event_message category="live" message_type="update" orig_sys="dm" version="3"
 timestamp="2021-05-06T07:08:15Z"><core_info id="77"><mag units="Mw">6.1</mag><mag_uncer/><lat>31.0</lat>
<lon>103.4</lon><depth>14</depth><orig_time>2021-05-06T07:08:09.5Z</orig_time></core_info>
<fault_info><finite_fault segment_shape="polygon"><segment><vertices>
<vertex><lat>31</lat><lon>103</lon><depth>1</depth></vertex><vertex><lat>32</lat><lon>104</lon><depth>1</depth></vertex>
<vertex><lat>32</lat><lon>104</lon><depth>9</depth></vertex><vertex><lat>31</lat><lon>103</lon><depth>9</depth></vertex>
<vertex><lat>31</lat><lon>103</lon><depth>1</depth></vertex></vertices></segment></finite_fault></fault_info>
<gm_info><gmcontour_pred><contour><MMI>4</MMI><polygon>30,103 32,103 31,105 30,103</polygon></contour>
</gmcontour_pred></gm_info></event_message>"""


def cap(parameters, kind="Alert", status="Actual", name="a1", more="", area="", about="Earthquake"):
    listed = "".join(
        f"<parameter><valueName>{key}</valueName><value>{value}</value></parameter>"
        for key, value in parameters.items()
    )
    return (
        f'<alert xmlns="urn:oasis:names:tc:emergency:cap:1.2"><identifier>{name}</identifier><sender>XX</sender>'
        f"<sent>2021-05-06T15:08:20+08:00</sent><status>{status}</status><msgType>{kind}</msgType>{more}"
        f"<info><event>{about}</event><urgency>Immediate</urgency>{listed}<area>{area}</area></info></alert>"
    )


SCEEWLOG = {"originTime": "2021-05-06T07:08:09.5Z", "latitude": 31, "longitude": 103.4, "depth": 14, "magnitude": 6.1}
JMA_WARNING = {
    "EventID": "20210506160812", "Serial": 2, "AnnouncedTime": "2021/05/06 16:08:15", "Hypocenter": "架空沖",
    "OriginTime": "2021/05/06 16:08:09.5", "Latitude": 31, "Longitude": 103.4, "Magunitude": 6.1, "Depth": 14,
    "MaxIntensity": "5+", "isTraining": False, "isAssumption": False, "isFinal": True, "isCancel": False,
}  # fmt: skip
CHINESE_WARNING = {
    "EventID": "202105061508.0001_2", "ReportNum": 2, "ReportTime": "2021-05-06 15:08:15", "HypoCenter": "某县",
    "OriginTime": "2021-05-06 15:08:09.5", "Latitude": 31, "Longitude": 103.4, "Magunitude": 6.1, "Depth": 14,
    "MaxIntensity": 7.9,
}  # fmt: skip
_HYPOCENTRE = {"name": "架空沖", "latitude": 31, "longitude": 103.4, "depth": 14, "magnitude": 6.1}
P2P_REPORT = {
    "id": "m1", "code": 551, "time": "2021/05/06 16:12:00", "issue": {"time": "2021/05/06 16:11:00"},
    "earthquake": {"time": "2021/05/06 16:08:09.5", "hypocenter": _HYPOCENTRE, "maxScale": 55},
}  # fmt: skip
P2P_WARNING = {
    "id": "m2", "code": 556, "time": "2021/05/06 16:08:16", "cancelled": False,
    "issue": {"time": "2021/05/06 16:08:15", "eventId": "20210506160812", "serial": "10"},
    "earthquake": {"originTime": "2021/05/06 16:08:09.5", "condition": "", "hypocenter": _HYPOCENTRE},
    "areas": [{"scaleFrom": 40, "scaleTo": 45}, {"scaleFrom": 50.0, "scaleTo": 99}],
}  # fmt: skip


def feature(properties, coordinates=(103.4, 31.0, 14.0), **more):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "Point", "coordinates": coordinates},
    } | more


USGS = feature({"mag": 6.1, "time": 1620284889500, "updated": 1620285000000, "ids": ",xx1,yy2,", "net": "xx"}, id="xx1")
EMSC = feature({"unid": "20210506_1", "time": "2021-05-06T07:08:09.5Z", "depth": 14, "mag": 6.1}, (103.4, 31, -14))
_GEONET = {"publicID": "p1", "time": "2021-05-06T07:08:09.5Z", "depth": 14, "magnitude": 6.1}
_FLAT = {"latitude": "31", "longitude": "103.4", "depth": "14", "magnitude": "6.1"}
RUPTURE = {
    "type": "FeatureCollection",
    "features": [
        {
            "type": "Feature",
            "properties": {"rupture type": "rupture extent"},
            "geometry": {
                "type": "MultiPolygon",
                "coordinates": [[[[x, 31, 1], [x + 1, 32, 1], [x + 1, 32, 9], [x, 31, 9], [x, 31, 1]] for x in (1, 5)]],
            },
        }
    ],
    "metadata": {"id": "r1", "time": "2021-05-06T07:08:09.5Z", "lat": 31, "lon": 103.4, "depth": 14, "mag": 6.1},
}

MESSAGES = {
    "QuakeML": quakeml(event(origin() + magnitude())),
    "QuakeML-RT": quakeml(event("") + origin() + magnitude(), "-rt"),
    "SeisComP": '<seiscomp xmlns="http://geofon.gfz.de/ns/seiscomp-schema/0.14"><EventParameters>'
    + origin(more='<magnitude><magnitude><value>6.1</value></magnitude></magnitude>').replace("14000", "14")
    + event("<originReference>smi:test/o1</originReference>")
    + "</EventParameters></seiscomp>",
    "ShakeAlert": SHAKEALERT,
    "CAP": cap(SCEEWLOG),
    "FDSN text": FDSN_TEXT,
    "a line of FDSN text": FDSN_TEXT.splitlines()[1],
    "CSV": 'time,lat,lon,depth,mag,place\n2021-05-06 07:08:09.5,31,103.4,14,6.1,"Hills, Sichuan"\n',
    "ZMAP": "103.4 31.0 2021.343 5 6 6.1 14 7 8 9.5\n",
    "hypoDD": "7 31.0 103.4 14.0 1 2 3 4 5 6 2021 5 6 7 8 9.5 6.1 0 0 9 9 -9.0 0.5 1\n",
    "SCEDC": "### banner\n2021/05/06 07:08:09.50 eq  l 6.10 w  31.000 103.400  14.0 B  123   14    0\n### 1 row\n",
    "JMA": "J2021050616080950 026 310000 056 1032400 087 140029561J84D5117662 64SOMEWHERE               39K\n",
} | {
    name: json.dumps(value, ensure_ascii=False)
    for name, value in {
        "USGS": {"type": "FeatureCollection", "metadata": {"count": 1}, "features": [USGS]},
        "EMSC": {"action": "update", "data": EMSC},
        "GeoNet": feature(_GEONET, (103.4, 31)),
        "INGV": feature({"eventId": 12, "time": "2021-05-06T07:08:09.500000", "mag": 6.1}),
        "AFAD": [{"eventID": "9", "date": "2021-05-06T07:08:09.5", "type": "ML"} | _FLAT],
        "bridge": {"event_id": "b1", "time": "2021-05-06T07:08:09.5Z", "latitude": 31, "longitude": 103.4}
        | {"depth_km": 14, "magnitude": 6.1, "catalog": "not ours"},
        "Wolfx JMA": JMA_WARNING,
        "Wolfx China": CHINESE_WARNING,
        "Wolfx CENC list": {"No1": {"EventID": "c1", "time": "2021-05-06 15:08:09.5"} | _FLAT, "md5": "0"},
        "Wolfx JMA list": {"No1": _FLAT | {"time_full": "2021/05/06 16:08:09.5", "shindo": "3", "depth": "14km"}},
        "P2PQuake report": [P2P_REPORT],
        "P2PQuake warning": P2P_WARNING,
        "ShakeMap rupture": RUPTURE,
        "Quakeshade": {"quakeshade": 1, "origin_time": "2021-05-06T07:08:09.5Z", "latitude": 31, "longitude": 103.4}
        | {"depth_km": 14, "magnitude": 6.1, "a key of the future": 1},
    }.items()
}  # fmt: skip
