"""Tables as people type them, and as spreadsheets leave them."""

import pytest

from feeds.errors import QuakeshadeError
from tests.support.messages import only, records, solution, utc

HEADER = "time,lat,lon,depth,mag\n"
TIME = "2021-05-06T07:08:09"
EXPECTED = (utc(TIME), -31.5, -70.5, 14, 6.1)


@pytest.mark.parametrize(
    "table",
    [
        f"{HEADER}{TIME},-31.5,-70.5,14 km,M6.1",
        f"{HEADER}{TIME},-31.5,-70.5,14,Ms 6.1",
        f"{HEADER}{TIME},-31.5,-70.5,14,6.1 ML",
        f"{HEADER}{TIME},南纬31.5度,西经70度30分,14千米,6.1级",
        f"{HEADER}{TIME},-31.5,-70.5,14,6.1".replace(",", "，"),
        f"{HEADER}2021-05-06 16:08:09 JST,-31.5,-70.5,14,6.1",
        f"time,lat,N/S,lon,E/W,depth,mag\n{TIME},31.5,S,70.5,W,14,6.1",
        f"time,lat,lon,depth,mag,NS\n{TIME},-31.5,-70.5,14,6.1,12",
        f"time,lat,lon,depth,ML,Mw\n{TIME},-31.5,-70.5,14,6.1,0.0",
        f"Local time,UTC time,lat,lon,depth,mag\n2021-05-06 03:08:09,{TIME},-31.5,-70.5,14,6.1",
        f"time (local),time (UTC),lat,lon,depth,mag\n2021-05-06 03:08:09,{TIME},-31.5,-70.5,14,6.1",
        "北京时间,纬度,经度,深度,震级\n2021-05-06 15:08:09,-31.5,-70.5,14,6.1",
        f"{HEADER}时间,纬度,经度,深度,震级\n{TIME},-31.5,-70.5,14,6.1",
    ],
)
def test_it_gives_the_clean_result(table):
    assert solution(only(table)) == EXPECTED


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (f"{HEADER}08:09.5,1,2,3,4", "cut it to minutes and seconds"),
        (f"date,{HEADER}2021-05-06,08:09.5,1,2,3,4", "cut it to minutes and seconds"),
        (f"{HEADER}-0780-01-01,1,2,3,4", "before the year 1"),
        (f"{HEADER}公元前780年1月1日,1,2,3,4", "before the year 1"),
        (f'time,lat,lon,depth_m\n{TIME},1,2,"14,500"', "decimals or thousands"),
    ],
)
def test_what_would_be_misread_is_refused(table, cause):
    assert cause in only(table).reason


def test_a_lone_magnitude_of_zero_stands():
    report = only(f"time,lat,lon,Mw,ML\n{TIME},1,2,,0.0")
    assert (report.magnitude, report.magnitude_type) == (0, "ML")


def test_times_of_day_that_lost_their_leading_zeros():
    found = records("date,time,lat,lon\n20210506,70809.5,1,2\n20210506,1809,1,2\n20210506,9,1,2")
    assert [report.origin_time for report in found] == [
        utc(f"2021-05-06T{clock}") for clock in ("07:08:09.5", "00:18:09", "00:00:09")
    ]
    assert only("date,time,lat,lon\n20210506,1809,1,2").origin_time == utc("2021-05-06T18:09")


def test_identifiers_that_a_spreadsheet_took_for_numbers():
    rows = (f"{name},2021-05-06T07:0{at}:00,1,2,3,4" for at, name in enumerate(["178.0", "2.02105E+13", "2.02105E+13"]))
    names = [report.event_id for report in records(f"id,{HEADER}" + "\n".join(rows))]
    assert (names[0], len(set(names))) == ("178", 3)


def test_a_joined_table_in_another_order_is_not_misread():
    report, rest = records(f"{HEADER}{TIME},-31.5,-70.5,14,6.1\ntime,lon,lat,depth,mag,more\n{TIME},1,2,3,4,5")
    assert solution(report) == EXPECTED
    assert "line 3 starts a table with its columns in another order" in rest.reason


def test_depths_that_count_upwards_ask_for_their_flag():
    table = HEADER + "".join(f"{TIME},1,2,{height},4\n" for height in (-2, -5, 0.5, -11, -14))
    with pytest.raises(QuakeshadeError, match=r"line 5: .* give --columns depth=depth_negative"):
        records(table)
    assert [report.depth_km for report in records(table, columns=("depth=depth_negative",))] == [2, 5, -0.5, 11, 14]


def test_years_of_two_digits_are_doubted(read_saved, caplog):
    read_saved("year,month,day,lat,lon\n98,5,6,1,2")
    assert "may lack their century, such as 0098-05-06" in caplog.text


@pytest.mark.parametrize(("place", "encoding"), [("四川汶川", "gbk"), ("Forlì-Cesena", "cp1252")])
def test_a_few_words_in_a_code_page(read_saved, caplog, place, encoding):
    [report] = read_saved(f"time,lat,lon,depth,mag,place\n{TIME},31,103,14,6,{place}\n".encode(encoding))
    assert report.place == place
    assert "if names look wrong, save it as UTF-8" in caplog.text
