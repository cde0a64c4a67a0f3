import pytest

from feeds.errors import QuakeshadeError
from monitor.config import read_config
from monitor.config.sites import Site, read_sites

SITES = (Site(name="Atatürk Barajı", longitude=38.32, latitude=37.48), Site(name="Port", longitude=-70.5, latitude=-33))
CLEAN = "name,longitude,latitude\nAtatürk Barajı,38.32,37.48\nPort,-70.5,-33\n"


def saved(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "sites.csv"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Our sites;;\n\nLAT;Lon;Site Name\n37,48;38,32;Atatürk Barajı\n;;\n-33;-70,5;Port\n\n", "utf-8"),
        (
            'id, "Name", Latitude (°N), Longitude (°E),\n1, "Atatürk Barajı", 37.48N, 38.32E,\n2, Port, 33S, 70.5W',
            "utf-8",
        ),
        ("Tesis|Boylam|Enlem\nAtatürk Barajı|38.32|37.48\nPort|289.5|-33\n", "utf-8"),
    ],
)
def test_a_file_as_users_save_it_gives_the_same_sites(tmp_path, text, encoding):
    sites = read_sites(saved(tmp_path, text, encoding))
    assert tuple(site.model_copy(update={"facts": ()}) for site in sites) == SITES


def test_chinese_from_excel(tmp_path):
    text = "名称,经度,纬度\n紫坪铺水库,103.57,31.03\n成都东站,104.14,30.63\n都江堰市人民医院,103.62,30.99\n"
    assert read_sites(saved(tmp_path, text, "gbk"))[0] == Site(name="紫坪铺水库", longitude=103.57, latitude=31.03)


def test_utf8_is_never_taken_for_a_code_page(tmp_path):
    text = "name,longitude,latitude\nDam 👨‍🔬 ✅,38.32,37.48\nPort of Valparaíso,-71.63,-33.04\n"
    assert read_sites(saved(tmp_path, text))[1].name == "Port of Valparaíso"


def test_names_are_optional_and_stay_plain_text(tmp_path):
    assert read_sites(saved(tmp_path, "lon,lat\n1,2\n"))[0].name == "Site 1"
    assert read_sites(saved(tmp_path, 'name,lon,lat\n"Dam, \x1b[2Jupper",1,2\n'))[0].name == "Dam,  [2Jupper"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header names its longitude and latitude"),
        ("Dam,38.32,37.48\n", "no header names its longitude and latitude"),
        ("name,lon,lat\n", "lists no sites"),
        (CLEAN + "Dam,31,104\n", "line 4: latitude 104 is outside"),
        (CLEAN + "Dam,31\n", "line 4: it has no latitude"),
        (CLEAN + "Dam,38,32,37,48\n", "line 4: it has more cells"),
        (CLEAN + '"Dam,38,37\nPier,1,2\n', "line 4"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, words):
    with pytest.raises(QuakeshadeError, match=f"sites.csv: .*{words}"):
        read_sites(saved(tmp_path, text))


def test_a_vast_file_that_is_no_table_is_not_read(tmp_path):
    with (path := tmp_path / "sites.csv").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(QuakeshadeError, match="longer than the limit"):
        read_sites(path)


def test_the_configuration_lists_places_and_names_a_file_beside_it(tmp_path):
    path = tmp_path / "quakeshade.toml"
    path.write_text('[sites]\nfile = "sites.csv"\nplaces = [{name = "Dam", longitude = 1, latitude = 2}]\n')
    with pytest.raises(QuakeshadeError, match=r"sites\.csv: No such file"):
        read_config(path).sites.read()
    saved(tmp_path, CLEAN)
    assert read_config(path).sites.read() == (Site(name="Dam", longitude=1, latitude=2), *SITES)


@pytest.mark.parametrize(
    ("written", "label"),
    [
        *((one, "IV") for one in ("IV", " iv ", "Ⅳ", "ⅳ", "ＩＶ", "Ⅳ度", "四度", "MMI 4", "≥IV", "IV+")),
        *((one, "4") for one in ("4", "4.0", "４", "4度", "震度4")),
        *((one, "5-") for one in ("5-", "5弱", "5 lower", "5 Lower", "５－", "震度5弱", "5−")),
        *((one, "6+") for one in ("6+", "6強", "6强", "6 upper")),
        ("", None),
    ],
)
def test_a_threshold_is_read_as_people_type_it(tmp_path, written, label):
    assert read_sites(saved(tmp_path, f"name,lon,lat,alarm_at\nDam,1,2,{written}\n"))[0].alarm_at == label


@pytest.mark.parametrize("written", ["4.5", "13", "0", "IIII", "yes", "4-", "n/a", "IV-V", "5-May"])
def test_a_bad_threshold_names_its_row(tmp_path, written):
    with pytest.raises(QuakeshadeError, match=f"line 3: alarm_at: expected a class .* not '{written}'"):
        read_sites(saved(tmp_path, f"name,lon,lat,alarm_at\nDam,1,2,V\nPort,1,2,{written}\n"))


@pytest.mark.parametrize(
    "header",
    [
        "name,lon,lat,type,alarm_at,action,contact,phone,vs30,Owner",
        'NAME,Lon,Lat,Site Type,"Alarm\nat (MMI)",Action,Contact person,Phone Number,Vs30 (m/s),Owner',
        "名称,经度,纬度,类型,报警烈度,处置措施,联系人,联系电话,vs30,Owner",
    ],
)
def test_every_column_is_kept_in_a_file_as_in_the_configuration(tmp_path, header):
    [site] = read_sites(saved(tmp_path, f'{header}\nDam,1,2,dam,vii,"Inspect,\nthen call",Warden,0281234,760,Grid\n'))
    fields = {"type": "dam", "alarm_at": "Ⅶ", "action": "Inspect, then call", "contact": "Warden", "phone": "0281234"}
    assert {site} == {Site(name="Dam", longitude=1, latitude=2, vs30=760, facts={"Owner": "Grid"}, **fields)}
    assert (site.phone, site.facts) == ("0281234", (("Owner", "Grid"),))


@pytest.mark.parametrize("rows", ['A,1,2,"stop\nB,3,4,go\n', 'A,1,2,"stop\nB,3,4,go"\n', 'A,1,2,"stop\nB,3,4,"go"\n'])
def test_a_stray_quote_swallows_no_row(tmp_path, rows):
    with pytest.raises(QuakeshadeError, match="line 2: a quote is not closed"):
        read_sites(saved(tmp_path, "name,lon,lat,action\n" + rows))


def test_a_misspelt_threshold_column_is_warned_of_and_a_phone_is_never_a_name(tmp_path):
    said = []
    [site] = read_sites(saved(tmp_path, "phone,lon,lat,id,alrm_at\n555,1,2,d1,IV\n"), warn=said.append)
    assert (site.name, len(said)) == ("d1", 1) and "'alrm_at' sets no threshold" in said[0]


def test_no_text_of_a_site_keeps_a_control_code_or_a_direction_override():
    bad = "a\x1b[2J\x9b\u202eb\u2066\u200f\r\n\x00"
    texts = dict.fromkeys(("name", "type", "action", "contact", "phone"), bad)
    site = Site(longitude=1, latitude=2, facts={bad: bad}, **texts)
    assert {*(getattr(site, key) for key in texts), *site.facts[0]} == {"a [2J b"}


def test_the_number_of_sites_is_limited_and_not_their_text(tmp_path, monkeypatch):
    path = saved(tmp_path, "name,lon,lat,action\n" + f"Dam,1,2,{'检查' * 300}\n" * 1000)
    assert path.stat().st_size > 2**20 and len(read_sites(path)) == 1000
    monkeypatch.setattr("monitor.config.sites.MAX_SITES", 999)
    with pytest.raises(QuakeshadeError, match="line 1001: the limit is 999 sites"):
        read_sites(path)


@pytest.mark.parametrize("column", ["threshold,2", "alarm level,High", "alarm threshold,0.05 g"])
def test_a_column_that_the_first_release_passed_over_neither_refuses_the_file_nor_arms_a_site(tmp_path, column):
    (title, cell), said = column.split(","), []
    [site] = read_sites(saved(tmp_path, f"category,lon,lat,{title}\ndam,100,30,{cell}\n"), warn=said.append)
    assert (site.name, site.type, site.alarm_at, site.facts, len(said)) == ("dam", "dam", None, ((title, cell),), 1)
