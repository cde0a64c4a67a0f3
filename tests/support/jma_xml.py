"""Made-up bulletins in the shapes of the Japan Meteorological Agency's XML."""

from datetime import datetime, timedelta, timezone

WARNING, FORECAST, REPORT, TSUNAMI = (
    "緊急地震速報（警報）",
    "緊急地震速報（地震動予報）",
    "震源・震度に関する情報",
    "津波警報・注意報・予報a",
)
ORIGIN = 1620284889


def local(time, hours=9):
    return datetime.fromtimestamp(int(time), timezone(timedelta(hours=hours))).isoformat()


def earthquake(time=ORIGIN, position="+31.0+103.4-14000/", magnitude="6.1", more="", size=""):
    return (
        f"<Earthquake><OriginTime>{local(time)}</OriginTime><ArrivalTime>{local(time + 3)}</ArrivalTime>{more}"
        f"<Hypocenter><Area><Name>架空沖</Name><jmx_eb:Coordinate>{position}</jmx_eb:Coordinate></Area>"
        f'</Hypocenter><jmx_eb:Magnitude type="Mj" description="{size}">{magnitude}</jmx_eb:Magnitude></Earthquake>'
    )


def forecast(least="5-", most="5+"):
    return f"<Intensity><Forecast><ForecastInt><From>{least}</From><To>{most}</To></ForecastInt></Forecast></Intensity>"


def coasts(**kinds):
    items = "".join(
        f"<Item><Area><Name>{name}</Name></Area><Category><Kind><Name>{kind}</Name></Kind>"
        "<LastKind><Name>津波なし</Name></LastKind></Category>"
        '<MaxHeight><jmx_eb:TsunamiHeight description="１０ｍ超">10</jmx_eb:TsunamiHeight></MaxHeight></Item>'
        for name, kind in kinds.items()
    )
    return f"<Tsunami><Forecast>{items}</Forecast></Tsunami>"


def bulletin(title, body, status="通常", kind="発表", event="20210506160812", serial=1, sent=ORIGIN + 6):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<Report xmlns="http://xml.kishou.go.jp/jmaxml1/">\n'
        f"<Control>\n<Title>{title}</Title><DateTime>{local(sent, 0)[:19]}Z</DateTime>"
        f"<Status>{status}</Status></Control>"
        f'<Head xmlns="http://xml.kishou.go.jp/jmaxml1/informationBasis1/"><Title>{title}</Title>'
        f"<ReportDateTime>{local(sent)}</ReportDateTime><EventID>{event}</EventID><InfoType>{kind}</InfoType>"
        f'<Serial>{serial}</Serial></Head><Body xmlns="http://xml.kishou.go.jp/jmaxml1/body/seismology1/" '
        f'xmlns:jmx_eb="http://xml.kishou.go.jp/jmaxml1/elementBasis1/">{body}</Body></Report>'
    )
