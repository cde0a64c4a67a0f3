import csv
import io
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.errors import QuakeshadeError
from feeds.formats.delimited import quoted_rows
from feeds.report import Rejected
from tests.support.messages import FDSN_TEXT, only, records, solution, utc

CLEAN = """time,latitude,longitude,depth,mag,place
2021-05-16T07:08:09,31.5,103.4,14.5,6.1,Sichuan
2021-05-06T19:00:00,-20.5,-175.25,,4.5,Tonga
"""
EXPECTED = [
    (utc("2021-05-16T07:08:09"), 31.5, 103.4, 14.5, 6.1),
    (utc("2021-05-06T19:00:00"), -20.5, -175.25, None, 4.5),
]
HEADER, FIRST, SECOND = CLEAN.splitlines()


def dated(first, second, header="time"):
    return CLEAN.replace("2021-05-16T07:08:09", first).replace("2021-05-06T19:00:00", second).replace("time", header)


VARIANTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "blanks": CLEAN.replace(",,", ",NaN,").replace(",", "  ").replace("T0", " 0"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "blanks round quotes": CLEAN.replace("Sichuan", ' "Sichuan" ').replace("31.5", '"31.5"  '),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "sep=,\nEvents by time, near latitude 31.5 and longitude 103.4\n\n,,,,,\n" + CLEAN,
    "title of names alone": "Catalogue of time latitude longitude\n" + CLEAN,
    "empty rows and comments": f"# {HEADER}\n\n{FIRST}\n,,,,,\n  \n# a remark\n{SECOND}\n\n",
    "two files joined": f"{HEADER}\n{FIRST}\n\ufeff{HEADER}\n{SECOND}\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
    "long names": CLEAN.replace(HEADER, "Origin Time (UTC),LAT [°N],Long_deg,Depth/Km ,Magnitude (M),Region"),
    "Chinese names": CLEAN.replace(HEADER, "时间,纬度(°),经度(°),深度（千米）,震级(M),参考位置"),
    "metres": CLEAN.replace("depth", "depth (m)").replace("14.5", "14500"),
    "hemispheres and units": CLEAN.replace("31.5,103.4,14.5", "31°30'N,103.4E,14.5 km").replace("-20.5", "20.5 S"),
    "full-width": CLEAN.replace("-20.5", "－２０．５").replace("07:08:09", "０７：０８：０９"),
    "derived columns": dated(
        "2021-05-16 07:08:09,2021,5,16,7", "2021-05-06 19:00,2021,5,6,19", "date,year,month,day,hour"
    ),
    "0 to 360": CLEAN.replace("-175.25", "184.75"),
    "placeholder of nines": CLEAN.replace(",,", ",-999,"),
    "day first": dated("16/05/2021 07:08:09", "06/05/2021 19:00"),
    "month first": dated("5/16/2021 7:08:09 AM", "5/6/2021 7:00 PM"),
    "dots": dated("16.05.2021 07:08:09", "2021.05.06 19:00"),
    "month names": dated("16-May-2021 07:08:09", '"Thu, May 6th, 2021 19:00 GMT"'),
    "Chinese dates": dated("2021年5月16日 7时8分9秒", "2021/5/6 下午7:00"),
    "compact": dated("20210516070809", "20210506T190000Z"),
    "fused": dated("2021-05-1607:08:09.00", "2021-05-0619:00:00.00"),
    "offsets": dated("2021-05-16T15:08:09+08:00", "2021-05-06 15:30 UTC-3:30"),
    "epoch": dated("1621148889", "1620327600000"),
    "spreadsheet days": dated("44332.29732638889", "44322.791666666664"),
    "date and time": dated("2021/5/16,7:08:09", "2021-05-06,190000", "Date,Time"),
    "split": dated("2021,5,16,7,8,9", "2021,5,6,19,0,", "Year,Month,Day,Hour,Minute,Second"),
    "split and short": dated("2021,5,16,7,8,9", "2021,5,6,18,59,60", "Y,M,D,h,m,s"),
    "overflow": dated("2021-05-16T07:07:69", "2021-05-06T18:60:00"),
    "zone in the header": dated("2021-05-16 16:08:09", "2021-05-07 04:00", "Time (JST)"),
    "CENC": dated("2021-05-16 15:08:09", "2021-05-07 03:00", "发震时刻"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_ordinary_variants_give_the_clean_result(name, read_saved, caplog):
    reports = read_saved(VARIANTS[name])
    assert [solution(report) for report in reports] == EXPECTED
    assert [report.place for report in reports] == ["Sichuan", "Tonga"]
    assert "skipped" not in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_encodings(read_saved, encoding):
    text = VARIANTS["Chinese names"].replace("Sichuan", "四川阿坝州汶川县").replace("Tonga", "汤加群岛地区")
    assert [report.place for report in read_saved(text.encode(encoding))] == ["四川阿坝州汶川县", "汤加群岛地区"]


def test_each_bad_row_is_skipped_with_its_line():
    rows = [
        FIRST.replace("Sichuan", '"two\nlines"'),
        FIRST.replace("31.5", "91"),
        FIRST.replace("Sichuan", '"never closed'),
        FIRST.replace("Sichuan", '"Hills, ""high"" ones"'),
        FIRST.replace("05-16", "02-30"),
        FIRST.replace("31.5", "31,5"),
        FIRST.replace("14.5", "2013"),
        FIRST.replace("103.4", ""),
        SECOND,
    ]
    found = records("\n".join([HEADER, *rows]))
    assert [record.line if isinstance(record, Rejected) else record.place for record in found] == [
        "two lines", 4, 5, 'Hills, "high" ones', 7, 8, 9, 10, "Tonga",
    ]  # fmt: skip


def test_a_last_row_that_is_cut_short_is_not_misread():
    assert records(CLEAN[: CLEAN.index("5.25")])[-1] == Rejected("the table ends in the middle of this row", 3)


def test_an_id_that_comes_again_at_another_time_is_another_event(read_saved, caplog):
    text = f"id,{HEADER}\n1,{FIRST}\n1,{FIRST.replace(':09', ':11')}\n1,{SECOND}\n"
    assert [report.event_id for report in read_saved(text)] == ["1", "1", "1@2021-05-06T19:00:00.000Z"]
    assert "line 4 reuses the id '1'" in caplog.text


def test_utf_8_is_never_taken_for_another_encoding(read_saved):
    assert read_saved(CLEAN.replace("Sichuan", "菜狼鞠捡" * 20))[0].place == "菜狼鞠捡" * 20


def test_one_damaged_character_does_not_spoil_the_rest_of_a_utf_8_file(read_saved):
    rows = f"{FIRST.replace('Sichuan', '四川汶川')}\n".encode() * 50
    assert read_saved(f"{HEADER}\n".encode() + rows + rows[:-2] + b"\n" + rows)[0].place == "四川汶川"


@given(st.text('a1,;" \n\t\0\ufeff\x1a\\'), st.sampled_from(",;\t "))
def test_any_text_splits_into_rows_with_rising_lines(text, separator):
    lines = [(number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip()]
    numbers = [row.line if isinstance(row, Rejected) else row[0] for row in quoted_rows(lines, separator)]
    assert numbers == sorted(set(numbers))


@given(st.lists(st.lists(st.text('a1,"\n', max_size=4).map("x{}".format), min_size=3, max_size=3), max_size=5))
def test_what_the_csv_module_writes_splits_into_the_same_cells(rows):
    csv.writer(out := io.StringIO(), lineterminator="\n").writerows(rows)
    assert [cells for _, cells in quoted_rows(enumerate(io.StringIO(out.getvalue()), 1), ",")] == rows


def test_lines_stay_right_in_a_long_table():
    found = records(f"{HEADER}\n" + f"{FIRST}\n\n" * 6000 + "bad,1,2\n")
    assert (len(found), found[-1].line) == (6001, 12002)


def test_dates_centuries_old():
    report = only("year,month,day,lat,lon,mag\n856,12,0,36,54,7.9")
    assert report.origin_time == utc("0856-12-01T00:00:00")


def test_an_ambiguous_date_order_is_asked_for(read_saved):
    text = dated("05/06/2021 07:00", "01/02/2021 19:00")
    with pytest.raises(QuakeshadeError, match=r"line 2: in '05/06/2021 07:00'.*--columns time=time_dmy or"):
        read_saved(text)
    assert read_saved(text, columns=("time=time_dmy",))[0].origin_time == utc("2021-06-05T07:00:00")
    assert read_saved(text, columns=("time=time_mdy",))[0].origin_time == utc("2021-05-06T07:00:00")


def test_one_telling_date_far_down_settles_the_order(read_saved):
    text = "date,lat,lon\n" + "01/02/2021,1,2\n" * 500 + "01/13/2021,1,2\n"
    assert read_saved(text)[0].origin_time == utc("2021-01-02T00:00:00")


def test_a_year_of_two_digits_is_not_guessed():
    assert "century" in only("date,lat,lon\n5/16/21 7:08,1,2").reason


def test_a_table_without_a_header_asks_for_columns(read_saved):
    text = "2021 05 16 07 08 09.0 31.5 103.4 14.5 6.1\n" * 3
    with pytest.raises(QuakeshadeError, match=r"no header.*--columns year,month"):
        read_saved(text)
    names = ("year", "month", "day", "hour", "minute", "second", "lat", "lon", "", "mag")
    assert solution(read_saved(text, columns=names)[0]) == (*EXPECTED[0][:3], None, 6.1)
    with pytest.raises(QuakeshadeError, match="names no latitude"):
        read_saved(text, columns=("time", "lon"))


def test_an_unknown_name_is_asked_about_and_can_be_given(read_saved, caplog):
    text = CLEAN.replace("longitude", "Meridian (°)").replace("mag", "size")
    with pytest.raises(QuakeshadeError, match=r"no longitude column.*HEADER=longitude"):
        read_saved(text)
    assert read_saved(text, columns=("Meridian (°)=lon",))[0].magnitude is None
    assert "HEADER=magnitude" in caplog.text
    assert solution(read_saved(text, columns=("meridian=lon", "size=mag"))[0]) == EXPECTED[0]


def test_metres_in_a_column_of_kilometres_are_refused_whole(read_saved):
    text = "time,lat,lon,Depth/km\n" + "".join(f"2021-05-16,1,2,{metres}\n" for metres in (500, 12000, 9000))
    with pytest.raises(QuakeshadeError, match=r"line 3: .*--columns Depth/km=depth_m"):
        read_saved(text)
    assert [report.depth_km for report in read_saved(text, columns=("Depth/km=depth_m",))] == [0.5, 12, 9]


def test_the_zone_is_said_and_can_be_overridden(read_saved, caplog):
    read_saved(FDSN_TEXT)
    read_saved(VARIANTS["offsets"])
    assert not caplog.text
    read_saved(CLEAN)
    assert caplog.text.count("read as UTC; give --timezone") == 1
    assert read_saved(CLEAN, timezone="Europe/Rome")[0].origin_time == utc("2021-05-16T05:08:09")
    assert read_saved(VARIANTS["CENC"], timezone="UTC")[0].origin_time == utc("2021-05-16T15:08:09")
    for stated in (FDSN_TEXT, VARIANTS["offsets"], VARIANTS["zone in the header"]):
        assert read_saved(stated, timezone="+03:00") == read_saved(stated)
    with pytest.raises(QuakeshadeError, match="unknown time zone 'Mars'"):
        read_saved(CLEAN, timezone="Mars")


def test_kandilli_has_its_zone_and_the_best_of_three_magnitudes():
    header = "Date,Time,Latitude,Longitude,Depth,MD,ML,Mw,Location\n"
    both, one = records(header + "2021.05.16,10:08:09,38,27,5,-.-,4.1,4.3,A\n2021.05.16,10:09:09,38,27,5,2.2,,,B")
    assert (both.origin_time, both.magnitude, both.magnitude_type) == (EXPECTED[0][0], 4.3, "Mw")
    assert (one.magnitude, one.magnitude_type) == (2.2, "MD")


def test_a_likely_placeholder_is_pointed_out_and_removed_on_request(read_saved, caplog):
    text = f"{HEADER}\n" + f"{FIRST.replace('14.5', '-1.00')}\n" * 12
    assert read_saved(text)[0].depth_km == -1
    assert "--unknown depth=-1" in caplog.text
    assert solution(read_saved(text, unknown=(("Depth", "-1"), ("magnitude", "6.1")))[0])[3:] == (None, None)


def test_identifiers_come_from_content_and_survive_a_correcting_import(read_saved):
    names = [report.event_id for report in read_saved(CLEAN)]
    assert names == ["qd91f107088327344", "qc919cf96d947fdc4"]  # Stores hold these: they must never change.
    corrected = read_saved(VARIANTS["day first"], "other.csv", timezone="+08:00", unknown=(("depth", "14.5"),))
    assert [report.event_id for report in corrected] == names


def test_a_mechanism_needs_all_three_angles():
    assert only("time,lat,lon,strike,dip,rake\n2021-05-16,1,2,220,35,95").rake_deg == 95
    assert only("time,lat,lon,smajax,strike\n2021-05-16,1,2,9,220").strike_deg is None
    assert only("time,lat,lon,strike,dip,rake\n2021-05-16,1,2,220,,").strike_deg is None
    assert only("time,lat,lon,strike,str1,dip1,rake1\n2021-05-16,1,2,9,220,35,95").strike_deg == 220


def test_jma_signs_and_small_magnitudes():
    line = "U2021051616080900    - 73000    - 701500    105     A2B       219   SOMEWHERE"
    assert solution(only(line)) == (EXPECTED[0][0], -7.5, -70.25, 105, -1.2)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_every_sheet_of_a_workbook_with_a_header_is_read(read_saved, caplog):
    content = workbook(
        notes=[["Made up"]],
        one=[["Title"], [], ["Date", *HEADER.split(",")], [date(2021, 5, 16), time(7, 8, 9), *EXPECTED[0][1:]]],
        two=[HEADER.split(","), ["soon", 1, 2], [datetime.fromisoformat("2021-05-06T19:00"), *EXPECTED[1][1:]]],
    )  # fmt: skip
    assert [solution(report) for report in read_saved(content)] == EXPECTED
    assert "sheet 'notes'" in caplog.text
    assert "skipped line 2" in caplog.text


def test_excel_xml_with_a_gap_in_a_row(read_saved):
    def row(cells):
        return "<Row>" + "".join(f"<Cell{index}><Data>{text}</Data></Cell>" for index, text in cells) + "</Row>"

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    cells = [("", "2021-05-06T19:00:00.000"), ("", -20.5), ("", -175.25), (' ss:Index="5"', 4.5)]
    rows = row(("", name) for name in HEADER.split(",")) + row(cells)
    text = f'<Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet><Table>{rows}</Table></Worksheet></Workbook>'
    assert [solution(report) for report in read_saved(text, "eqList.xls")] == EXPECTED[1:]


@pytest.mark.parametrize(
    ("header", "written", "cut"),
    [
        ("time", "2021/5/6 19:00", True),
        ("time", "2021-05-06T19:00+08:00", True),
        ("time", "2021年5月6日19时0分", True),
        ("date,time", "2021-05-06,7:08", True),
        ("year,month,day,hour,minute", "2021,5,6,19,0", True),
        ("time", "2021-05-06T19:00:00+08:00", False),
        ("time", "2021-05-0619:00:00.00", False),
        ("time", "2021-05-06", False),
        ("year,month,day,hour,minute,second", "2021,5,6,19,0,0", False),
    ],
)
def test_a_time_without_seconds_is_marked(header, written, cut):
    assert only(f"{header},lat,lon\n{written},1,2").to_the_minute is cut


@pytest.mark.parametrize(
    ("header", "value", "test", "cancelled"),
    [
        ("status", "Exercise", True, False),
        ("is_test", "TRUE", True, False),
        ("test", "false", False, False),
        ("deleted", "1", False, True),
        ("cancelled", "0", False, False),
    ],
)
def test_tests_and_cancellations_are_marked_by_a_status_or_a_flag(header, value, test, cancelled):
    fields = {"time": "2021-05-06", "lat": "1", "lon": "2", header: value}
    for message in (fields, f"{','.join(fields)}\n{','.join(fields.values())}"):
        assert (only(message).test, only(message).cancelled) == (test, cancelled)


def test_sheets_that_each_number_their_rows_keep_every_event(read_saved):
    def sheet(year):
        rows = [("id", "time", "lat", "lon"), ("1", f"{year}-05-06", "1", "2")]
        cells = ("".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) for row in rows)
        return f'<Worksheet ss:Name="{year}"><Row>{"</Row><Row>".join(cells)}</Row></Worksheet>'

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    reports = read_saved(f'<Workbook xmlns="{space}" xmlns:ss="{space}">{sheet(2021)}{sheet(2022)}</Workbook>')
    assert [report.event_id for report in reports] == ["1", "1@2022-05-06T00:00:00.000Z"]


def test_a_huge_cell_costs_only_its_row():
    fault, report = records(f'time,lat,lon,place\n2021-05-06,1,2,"{"x" * 200_000}"\n2021-05-07,1,2,here')
    assert (fault.line, "longer than the limit" in fault.reason, report.place) == (2, True, "here")
