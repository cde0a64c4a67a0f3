"""Tables as agencies and people lay them out. Each is read rightly, or refused with its cause."""

import random

import pytest

from feeds.errors import QuakeshadeError
from feeds.report import Rejected
from tests.support.messages import records, solution, utc

EARTHQUAKE = (utc("2021-03-15T03:14:09"), -30.5, -71.25, 45.0, 5.4)
REST, FIGURES = "lat,lon,depth,mag", "-30.5,-71.25,45,5.4"
WHEN, MOMENT = "time", "2021-03-15T03:14:09Z"


def timed(header, cells):
    return f"{header},{REST}\n{cells},{FIGURES}\n"


def placed(header, cells):
    return f"{WHEN},{header},depth,mag\n{MOMENT},{cells},45,5.4\n"


def sized(header, cells):
    return f"{WHEN},lat,lon,depth,{header}\n{MOMENT},-30.5,-71.25,45,{cells}\n"


READ = {
    "local and UTC": timed("Fecha Local,Fecha UTC", "2021-03-15 00:14:09,2021-03-15 03:14:09"),
    "a local time first": timed("Local Time,Time", "2021-03-15 00:14:09,2021-03-15 03:14:09"),
    "a city's time first": timed("Sydney Date,Sydney Time,UTC Date,UTC Time", "2021-03-15,14:00,2021-03-15,03:14:09"),
    "an IANA name": timed("Time (Asia/Tokyo)", "2021-03-15 12:14:09"),
    "a city": timed("Fecha,Hora (Lima)", "2021-03-14,22:14:09"),
    "a country": timed("Data e Ora (Italia)", "2021-03-15 04:14:09"),
    "Turkish time": timed("Tarih(TS)", "2021-03-15 06:14:09"),
    "German": timed("Datum,Uhrzeit (MEZ)", "15.03.2021,04:14:09"),
    "French": timed("Date,Heure (TU)", "15/03/2021,03h14m09s"),
    "Indonesian": timed("Tanggal,Jam", "15 Maret 2021,10:14:09 WIB"),
    "Korean": "발생시각,규모,깊이(km),위도,경도\n2021-03-15 12:14:09,5.4,45,30.5 S,71.25 W\n",
    "an unfamiliar clock": timed("date,t_0", "2021-03-15,03:14:09"),
    "a column of zones": timed("Date,Time,", "2021-03-15,12:14:09,JST"),
    "the USGS's tz": timed("time,tz", "2021-03-15 03:14:09,-240"),
    "AM and PM": timed("Date,Time,AM/PM,Zone", "2021-03-15,12:14:09,PM,JST"),
    "PM": timed("Date,Time (UTC-5),", "2021-03-14,10:14:09,PM"),
    "PM before a Korean clock": timed("Time (UTC+11)", "2021-03-15 오후 2:14:09"),
    "PM before a Japanese clock": timed("Date,Time (UTC+11)", "2021/03/15,午後2:14:09"),
    "PM before a Turkish clock": timed("Time (UTC+11)", "15.03.2021 ÖS 2:14:09"),
    "PM as Spanish has it": timed("Fecha,Hora (Lima)", "14/03/2021,10:14:09 p. m."),
    "PM in Korean, apart": timed("Date,,Time (UTC+11)", "2021-03-15,오후,2:14:09"),
    "minutes of arc headed m": placed("lat,m,lon,m", "-30,30,-71,15"),
    "a type in square brackets": sized("Magn.", "5.4[ML]"),
    "a flag for UTC": timed("date,time,utc", "2021-03-15,03:14:09,yes"),
    "a zone before the clock": timed("time", "2021-03-15 JST 12:14:09"),
    "a zone before the date": timed("time", "JST 2021-03-15 12:14:09"),
    "a whole clock headed as the hour": timed("date,hour", "2021-03-15,031409"),
    "east is positive": "East is positive west negative\n" + timed(WHEN, MOMENT),
    "day of the year": timed("year,jday,hour,minute,second", "2021,74,3,14,9"),
    "a month's name": timed("year,month,day,hour,minute,second", "2021,MAR,15,3,14,9"),
    "digits as numbers": timed("FECHA_UTC,HORA_UTC", "20210315.0,31409.0"),
    "a spreadsheet's clock": timed("Date,Time", "2021-03-15,1899-12-30 03:14:09"),
    "part of a day": timed("Date,Time", "2021-03-15,0.134826389"),
    "hemispheres after": placed("Latitud Sur (grados),Long (W)", "30.5,71.25"),
    "hemispheres before": placed("South Latitude,W_Long", "30.5,71.25"),
    "hemispheres and signs": placed("Lat_S,Lon_W", "-30.5,-71.25"),
    "unnamed hemispheres": placed("Lat,,Lon,", "30.5,S,71.25,W"),
    "named hemispheres": placed("Lat,Lon,LatHem,LonDir", "30.5,71.25,S,W"),
    "hemispheres in words": placed("Lintang,Bujur", "30.5 LS,71.25 BB"),
    "minutes of arc": placed("LatDeg,LatMin,,LonDeg,LonMin,", "30,30.0,S,71,15.0,W"),
    "seconds of arc": placed("Lat,Min,Sec,Lon,Min,Sec", "-30,30,0,-71,14,60"),
    "one cell": placed("Latitud / Longitud", "-30.5 -71.25"),
    "one cell, longitude first": placed("Lon/Lat", '"71.25 W, 30.5 S"'),
    "a row of units": f"date,time,{REST}\n,JST,deg S,deg W,m,\n2021-03-15,12:14:09,30.5,71.25,45000,5.4\n",
    "aligned units": (
        "Date        Time      Lat    Lon    Depth  Mag\n"
        "            (JST)     (S)    (W)    (km)\n"
        "2021-03-15  12:14:09  30.5   71.25  45     5.4\n"
    ),
    "no-break spaces": timed(WHEN, MOMENT).replace(",", "\xa0"),
    "Athens": (
        " DATE         TIME     LAT.   LONG.  DEPTH    MAGNITUDE\n"
        "              (GMT)    (N)    (E)    (km)       (Local)\n"
        " 2021 MAR 15   03 14 09.0 -30.50  -71.25   45         5.4\n"
    ),
    "SCEDC under its own header": (
        "#YYY/MM/DD HH:mm:SS.ss ET GT MAG  M     LAT       LON     DEPTH Q     EVID NPH NGRM\n"
        "2021/03/15 03:14:09.00 eq l  5.40 l   -30.500   -71.250  45.0 B  3361022  14    0\n"
    ),
    "the BGS's clock": timed("yyyy-mm-dd, hh:mm:ss.ss", "2021-03-15, 03:14:09.0"),
    "seconds apart": timed("Date,HrMn,Sec", "20210315,314,9.0"),
    "seconds after a clock": timed("Date,Time,Sec", "2021-03-15,03:14,9.0"),
    "KNMI": timed("YYMMDD,TIME", "20210315,031409.00"),
    "New Zealand": timed("Origin time (New Zealand time)", "2021-03-15 16:14:09"),
    "Vietnamese": f"Thời gian (GMT),Vĩ độ,Kinh độ,Độ sâu (km),Độ lớn\n2021-03-15 03:14:09,{FIGURES}\n",
    "Greek": placed("Γεωγρ. Πλάτος (°Β),Γεωγρ. Μήκος (°Α)", "-30.5,-71.25"),
    "a fixed depth": timed(WHEN, MOMENT).replace(",45,", ",45 G,"),
    "a type after": sized("Magnitud", "5.4 Mww"),
    "a type before": sized("Mag", "MN 5.4"),
    "JMA's letter": sized("Mag", "5.4V"),
    "Mw first": sized("MAGNITUD Ml,MAGNITUD Mw", "5.1,5.4"),
    "preferred": sized("mb,preferred_magnitude", "5.1,5.4"),
    "the origin's own magnitude": (
        f"AUTHOR,{WHEN},lat,lon,depth,AUTHOR,TYPE,MAG\nISC,{MOMENT},-30.5,-71.25,45,AAA,mb,4.1,ISC,MS,5.4,BBB,MW,6.0\n"
    ),
    "commas in the last text": sized("mag,place", "5.4,Ovalle, Chile"),
    "R's row numbers": f'{WHEN},{REST}\n"1",{MOMENT},{FIGURES}\n',
    "runs of tabs": timed(WHEN, MOMENT).replace(",", "\t").replace("time", "time\t\t"),
}


@pytest.mark.parametrize("name", READ)
def test_it_is_read(name):
    (report,) = records(READ[name])
    assert solution(report) == pytest.approx(EARTHQUAKE, abs=1e-6)


LOCAL_DAY = timed("Date,Time,Time UTC", "2021-03-14,22:14:09,03:14:09")
REFUSED = [
    (timed("date,time", "2021-03-15,11679") + f"2021-03-15,86390,{FIGURES}\n", "seconds of a day", None),
    ("West is positive\n" + placed("lat,lon", "-30.5,71.25"), "its title", {"columns": ("lon=longitude_west",)}),
    (timed("Date,Time", "1399/12/25,06:44:09"), "Persian calendar", None),
    (timed("Date", "13/02/2020") + f"03/04/2020,{FIGURES}\n02/14/2020,{FIGURES}\n", "line 3: in '03/04/2020'", None),
    (sized("ms,ML", "7,2.1") + f"{MOMENT},1,2,3,250,2.1\n{MOMENT},1,2,3,731,2.1\n", "most under 'ms'", None),
    (placed("lat,lon", "88.1,27") + f"{MOMENT},95.1,27,9,4\n{MOMENT},97.1,25,9,4\n", "most under 'lat'", None),
    (timed("Fecha,Hora local,Hora UTC", "2021-03-14,22:14:09,03:14:09"), "--timezone", {"timezone": "-05:00"}),
    (LOCAL_DAY, "'Time' differs from 'Time UTC'", {"timezone": "America/Lima"}),
    (timed("Datum,Lokalzeit", "15.03.2021,04:14:09"), "'Lokalzeit' does not settle", {"timezone": "Europe/Berlin"}),
    (timed("Time (CST)", "2021-03-15 11:14:09"), "--timezone", {"timezone": "Asia/Shanghai"}),
    (timed("Time", "2021-03-15 08:44:09 IST"), r"IST can be UTC\+05:30 or", {"timezone": "Asia/Kolkata"}),
    ("Times are local time\n" + timed("Time", "2021-03-15 04:14:09"), "its title", {"timezone": "+01:00"}),
    (timed("date,t0", "2021-03-15,031409"), "--columns t0=time", {"columns": ("t0=time",)}),
    (timed("Date,Time (VUT)", "2021-03-15,14:14:09"), "does not settle the zone", {"timezone": "+11:00"}),
    (timed("Fecha,Hora (hora de Chile)", "2021-03-15,00:14:09"), "does not settle", {"timezone": "-03:00"}),
    (timed("FECHA,HORA", "15032021,031409"), "ends in its year", {"columns": ("FECHA=date_dmy",)}),
    (timed("date,a,b", "2021-03-15,03:14:09,03:20:00"), "'a' or 'b'", {"columns": ("a=time",)}),
    (timed("Quando (JST)", "2021-03-15 12:14:09"), "HEADER=time", {"columns": ("Quando (JST)=time",)}),
    (placed("HypoLatS,lon", "30.5,-71.25"), "latitude_south", {"columns": ("HypoLatS=latitude",)}),
    (placed("Lat,,Lon", "30.5,S,-71.25"), "column 3 may give a hemisphere", None),
    (placed("Lat,a,Lon,b", "-30,30,-71,15"), "may hold their minutes", None),
    (placed("LatS,Lon", "30.5,-71.25") + f"{MOMENT},-2.5,1,1,1\n", "negative on line 3 and positive on line 2", None),
    (timed("date", "59288.135"), "Julian days", None),
    (timed("地震時間", "110/03/15 11:14:09"), "that of an era", None),
    (f"{WHEN} lat lon depth mag\n(S) (m)\n{MOMENT} 30.5 -71.25 450 5.4\n", "move the units into the header", None),
]


@pytest.mark.parametrize(("text", "cause", "options"), REFUSED, ids=[cause for _, cause, _ in REFUSED])
def test_what_the_table_does_not_settle_is_refused_until_the_user_does(read_saved, text, cause, options):
    with pytest.raises(QuakeshadeError, match=cause):
        read_saved(text)
    if options:
        assert [solution(report) for report in read_saved(text, **options)] == [EARTHQUAKE]


@pytest.mark.parametrize(
    "header", ["time (JST),lat,lon,depth,mag", "time,lat S,lon,depth,mag", "time,lat,lon,depth_m,m"]
)
def test_a_second_header_with_other_units_stops_the_reading(read_saved, header):
    with pytest.raises(QuakeshadeError, match="line 3 starts a table with"):
        read_saved(f"{timed(WHEN, MOMENT)}{header}\n{MOMENT},{FIGURES}\n")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (sized("mag,lat,lon", "5.4,-30.7,-71.5"), "several columns are called 'lat'"),
        (timed("date", "2021-03-15"), "no time of day was recognised"),
        (timed("time", "44270.135"), "44270.135 is 2021-03-15"),
        (sized("mb,best_mag", "5.1,5.4"), "--columns best_mag=magnitude"),
        (sized("mag,nst", "5.4,7") + f"{MOMENT},{FIGURES},7\n{MOMENT},{FIGURES}\n", "line 4 has fewer values"),
    ],
)
def test_an_assumption_is_told(read_saved, caplog, text, warning):
    read_saved(text)
    assert warning in caplog.text


def test_a_clock_that_cannot_be_hours_and_minutes_has_lost_its_zeros():
    text = timed("FECHA_UTC,HORA_UTC", "20210315,1545") + f"20210315,3007,{FIGURES}\n"
    assert [one.origin_time for one in records(text)] == [utc("2021-03-15T00:15:45"), utc("2021-03-15T00:30:07")]


def test_a_separator_in_a_text_before_the_figures_costs_its_row():
    good, bad = records(f"time,place,{REST}\n{MOMENT},Ovalle,{FIGURES}\n{MOMENT},Ovalle, 4,{FIGURES}\n")
    assert solution(good) == EARTHQUAKE
    assert "more values than the 6 columns" in bad.reason


@pytest.mark.parametrize(
    ("header", "full", "short"),
    [
        ("time,lat,lon,depth,mag,nst", "-30.5,-71.25,45.0,5.4,7", "1.5,2.5,2.6,7"),
        ("time,depth,lat,lon,mag", "45.0,-30.5,-71.25,5.4", "1.5,2.5,2.6"),
        ("time lat lon mag depth nst place", "-30.5 -71.25 5.4 45.0 7 Ovalle", "1.5 2.5 7.0 12 Western Crete"),
        ("time lat lon mag depth place", "-30.5 -71.25 5.4 45.0 Ovalle", "1.5 2.5 7.0 20km S of Crete"),
    ],
)
def test_a_row_whose_lost_cell_may_have_moved_a_figure_is_skipped(header, full, short):
    lines = (f"{MOMENT}{header[4]}{row}" for row in (full, full, short))
    *good, bad = records("\n".join([header, *lines, ""]))
    assert [solution(one) for one in good] == [EARTHQUAKE] * 2
    assert isinstance(bad, Rejected)


def aligned_table(seed):
    """Return a table that is set out with blanks, with some cells left blank, and the solutions that it holds."""
    chance = random.Random(seed)
    names = ["Lat", "Lon", *chance.sample(["Depth", "Mag", "Nsta", "Gap", "Region"], 5)]
    rows, solutions = [], []
    for minute in range(chance.randint(2, 12)):
        row = {
            "Lat": f"{chance.uniform(-80, 80):.3f}",
            "Lon": f"{chance.uniform(-170, 170):.3f}",
            "Depth": f"{chance.choice([9, 600]) * chance.random():.1f}",
            "Mag": f"{chance.uniform(1, 8):.1f}",
            "Nsta": str(chance.randint(3, 9)),
            "Gap": str(chance.randint(9, 200)),
            "Region": chance.choice(["FIJI", "EGE DENIZI", "12 km N of Town"]),
        }
        row |= {name: "" for name in names[2:] if chance.random() < 0.2}
        rows.append(["2019-04-02", f"03:{minute:02}:45", *(row[name] for name in names)])
        figures = (float(row[name]) if row[name] else None for name in ("Lat", "Lon", "Depth", "Mag"))
        solutions.append((utc(f"2019-04-02T03:{minute:02}:45"), *figures))
    rows.insert(0, ["Date", "Time", *names])
    widths = [max(map(len, column)) + chance.randint(0, 2) for column in zip(*rows, strict=True)]
    sides = [str.ljust if name == "Region" else chance.choice([str.ljust, str.rjust]) for name in rows[0]]
    gap = " " * chance.randint(1, 3)
    lines = (gap.join(side(*cell) for side, *cell in zip(sides, row, widths, strict=True)).rstrip() for row in rows)
    return "\n".join(lines) + "\n", solutions


def test_no_value_of_an_aligned_table_slides_into_a_blank_cell():
    for seed in range(300):
        text, solutions = aligned_table(seed)
        assert [one if isinstance(one, Rejected) else solution(one) for one in records(text)] == solutions, text


def test_a_row_that_lacks_a_value_is_not_guessed_at_where_nothing_is_aligned():
    for seed in range(100):
        text, solutions = aligned_table(seed)
        squeezed = "".join(" ".join(line.split()) + "\n" for line in text.splitlines())
        try:
            read = records(squeezed)
        except QuakeshadeError:
            continue
        assert all(isinstance(one, Rejected) or solution(one) in solutions for one in read), squeezed
