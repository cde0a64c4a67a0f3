import json

import pytest

from tests.support.command import quakeshade
from tests.support.shaking import away, fault, rupture_json

EVENT = ("--magnitude", "7", "--depth", "10", "--epicentre", "37,37.2")


def site(azimuth_deg, km):
    return "--site", "{},{}".format(*away(azimuth_deg, km))


@pytest.fixture
def predicted(cli):
    def run(*arguments):
        result = cli("predict", *EVENT, *arguments, "--format", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def test_json_has_one_object_a_site_and_null_where_no_wave_arrives(predicted):
    near, antipode = predicted(*site(90, 75), "--site", "-143,-37.2", "--model", "allen2012")
    figures = [near[key] for key in ("distance_km", "p_s", "s_s", "intensity")]
    assert figures == pytest.approx([75, 13.035, 22.501, 6.02], abs=0.01)
    assert (near["scale"], near["class"], near["out_of_range"]) == ("mmi", "VI", False)
    assert (antipode["p_s"], antipode["s_s"], antipode["out_of_range"]) == (None, None, True)


def test_the_table_lists_nearby_towns_the_zones_and_the_limits():
    text = " ".join(quakeshade("predict", *EVENT, "--model", "allen2012").stdout.split())
    assert "MMI, estimated with allen2012 It rests on: epicentre only" in text
    assert "Gaziantep 37.4 6.7 11.5 6.8 VII VI to VIII" in text
    assert "People" in text
    assert "Beyond 300 km, allen2012 is extrapolated." in text


def test_the_configuration_gives_sites_and_the_model_and_flags_override_it(cli, predicted, tmp_path):
    path = tmp_path / "quakeshade.toml"
    path.write_text(
        '[sites]\nplaces = [{name = "[red]Dam", longitude = 37, latitude = 37.6}]\n'
        '[[shaking.region]]\nbounds = [30, 30, 40, 40]\nmodel = "china-east"\nstrike_deg = 0\n'
    )
    (along,) = predicted("--config", path)
    (across,) = predicted("--config", path, "--strike", "90")
    assert (along["name"], along["scale"]) == ("[red]Dam", "china")
    assert along["intensity"] > across["intensity"]
    assert "[red]Dam" in cli("predict", *EVENT, "--config", path).stdout
    assert predicted("--config", path, "--model", "jma")[0]["scale"] == "shindo"


def test_with_estimates_off_it_prints_times_alone(cli, tmp_path):
    path = tmp_path / "quakeshade.toml"
    path.write_text("[shaking]\nestimates = false\n")
    text = " ".join(cli("predict", *EVENT, *site(90, 75), "--config", path).stdout.split())
    assert text.endswith("75.0 13.0 22.5 - Estimates of shaking are switched off in the configuration.")


def test_shaking_follows_a_supplied_rupture(cli, predicted, tmp_path):
    path = tmp_path / "rupture.json"
    path.write_text(rupture_json(fault([away(0, 0), away(0, 100)])))
    along, across = predicted("--model", "allen2012", "--rupture", path, *site(0, 100), *site(90, 100))
    assert (along["intensity"], across["intensity"]) == pytest.approx((8.19, 5.24), abs=0.01)
    assert "from the epicentre" not in cli("predict", *EVENT, "--rupture", path).stdout


def test_another_earthquakes_rupture_is_questioned(cli, tmp_path):
    path = tmp_path / "rupture.json"
    path.write_text(rupture_json(fault([away(0, 500), away(0, 600)])))
    assert "The rupture lies 500 km from the epicentre." in cli("predict", *EVENT, "--rupture", path)[1]


@pytest.mark.parametrize("content", [rupture_json(), "103.3 30.7 0\n104.2 31.5 0\n104.1 31.6 20\n"])
def test_a_file_that_is_no_rupture_is_told_so(cli, tmp_path, content):
    (path := tmp_path / "fault").write_text(content)
    assert "holds no rupture planes; give the rupture.json" in cli("predict", *EVENT, "--rupture", path)[2]


def test_the_range_is_explained_when_only_a_zone_passes_it(cli):
    assert "Beyond 300 km, allen2012 is extrapolated." in cli("predict", *EVENT, *site(90, 75))[1]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("--site", "31,104"), 2, "give the longitude, then the latitude"),
        (("--site", "104"), 2, "is not LON,LAT"),
        (("--magnitude", "nan"), 2, "'nan' is not a number"),
        (("--magnitude", "7,1"), 2, "'7,1' is not a number; give one such as 6.5"),
        (("--depth", "10km"), 2, "with no unit"),
        (("--depth", "10000"), 2, "not between"),
        (("--model", "china"), 2, "china-east"),
        (("--epicentre", "-130,-50"), 1, "give --site"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, status, words):
    result = cli("predict", *EVENT, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr
