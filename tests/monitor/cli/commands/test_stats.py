import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support.catalogs import as_csv, fault, placed, together
from tests.support.stores import quake, saved

REFERENCE = Path(__file__).parents[2] / "seismology/reference/catalog_ridgecrest2019.csv"


@pytest.fixture
def stats(cli):
    def run(*arguments):
        status, output, errors = cli("stats", *arguments, "--format=json")
        assert status == 0, errors
        return json.loads(output)

    return run


@pytest.fixture
def two_faults(tmp_path):
    other = fault(200, mainshock=6.5, centre=(180, -20), first_key=1000)
    return as_csv(together(fault(), other), tmp_path / "two.csv")


def test_the_reference_catalogue_gives_the_same_figures_from_its_file_and_from_the_store(cli, stats):
    rows = csv.DictReader(REFERENCE.with_name("mc_b_ridgecrest2019.csv").read_text().splitlines())
    expected = next(row for row in rows if (row["subset"], row["mc_method"]) == ("all", "maxc_plus_0.2"))
    found = stats(REFERENCE)
    assert (found["count"], found["mc"]) == (829, float(expected["mc"]))
    assert found["gutenberg_richter"]["b"] == pytest.approx(float(expected["b_tinti_mulargia"]), abs=1e-4)
    cli("import", REFERENCE)
    assert stats() == found
    assert f"{found['gutenberg_richter']['b']:.2f} ± " in cli("stats")[1]


def test_each_way_of_selecting(stats, two_faults, tmp_path):
    ring = [[179, -21], [-179, -21], [-179, -19], [179, -19], [179, -21]]
    (area := tmp_path / "area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    both = stats(two_faults, "--mc=3")
    assert (both["count"], both["omori"]) == (602, None)
    assert "not its aftershocks" in both["unavailable"]["omori"]
    for choice in ("--region=179,-21,-179,-19", f"--within={area}", "--sequence=e1007"):
        found = stats(two_faults, choice, "--mc=3")
        assert (found["count"], found["largest"]["magnitude"]) == (201, 6.5)
    found = stats(two_faults, "--sequence=largest", "--mc=3", "--regime=sz-generic", "--end=2020-09-18T12:26:40")
    assert found["omori"]["p"] == pytest.approx(1, abs=0.2)
    assert (found["probabilities"]["start_days"], "SZ-GENERIC" in found["probabilities"]["model"]) == (5, True)


def test_blasts_and_cancelled_events_are_left_out_and_mixed_magnitudes_are_named(cli, stats, tmp_path):
    others = quake("n:c", 200, event_type="quarry blast"), quake("n:d", 300, cancelled=True)
    path = saved(
        tmp_path / "a.jsonl", quake("n:a", magnitude_type="Mw"), quake("n:b", 99, magnitude_type="ML"), *others
    )
    assert stats(path)["events"]["id"] == ["a", "b"]
    _, output, errors = cli("stats", path)
    assert "mixed types" in output
    assert "or the like: 2" in errors


@pytest.mark.parametrize("sizes", [[], [np.nan], [4.0], [3, np.nan, 5.5]], ids=str)
def test_too_few_events_give_reasons_in_words_and_plots(cli, stats, tmp_path, sizes):
    events = placed([(0, 0)] * (len(sizes) + 1), [*range(len(sizes)), -100], [*sizes, 1])
    arguments = as_csv(events, tmp_path / "few.csv"), "--start=2020-09-01"
    found = stats(*arguments, "-o", tmp_path / "few.svg")
    assert (found["count"], found["mc"], found["gutenberg_richter"], found["omori"]) == (len(sizes), None, None, None)
    assert "Mc needs 50 events" in cli("stats", *arguments)[1]
    assert "Mc needs 50 events" in (tmp_path / "few.svg").read_text()


def test_a_section_across_the_antimeridian_has_its_events_and_the_trench(stats, tmp_path):
    events = placed([(-50, 0), (100, 20), (100, 80), (0, 0)], [0, 1, 2, 3], 5, (180, -20), [600, 400, 300, np.nan])
    found = stats(as_csv(events, tmp_path / "a.csv"), "--section=179,-20,-172,-20", "-o", tmp_path / "a.png")
    assert found["events"]["depth_km"] == [600, 400]
    assert found["events"]["along_km"] == pytest.approx([54.6, 204], abs=1.5)
    along_km, height_m = (np.array(column) for column in found["profile"].values())
    assert height_m.min() < -7000
    assert 750 < along_km[height_m.argmin()] < 880
    assert Image.open(tmp_path / "a.png").width > 1000


@pytest.mark.parametrize(
    ("option", "status", "words"),
    [
        ("--section=1,2,3", 2, "LON,LAT,LON,LAT"),
        ("--section=30,100,31,101", 2, "LON,LAT,LON,LAT"),
        ("--section=1,2,1,2", 2, "two different ends"),
        ("--mc=nan", 2, "not a number"),
        ("-oplots.csv", 2, "must end in"),
        ("-onowhere/plots.png", 1, "nowhere/plots.png"),
        ("--sequence=e999", 1, "no event here is called 'e999'"),
    ],
)
def test_mistakes_are_named(cli, two_faults, option, status, words):
    outcome = cli("stats", two_faults, option)
    assert (outcome[0], words in outcome[2]) == (status, True), outcome


@pytest.mark.shared
def test_a_section_across_tonga_shows_the_slab_dipping_west_from_the_trench(stats, shared):
    found = stats(shared / "data/catalogues/tonga_fiji_2009_2010.csv", "--section=179,-17.5,-172,-21,150")
    along_km, depth_km = (np.array(found["events"][name]) for name in ("along_km", "depth_km"))
    middles = [np.median(along_km[(depth_km >= top) & (depth_km < top + 100)]) for top in range(0, 600, 100)]
    trench_km = found["profile"]["along_km"][np.argmin(found["profile"]["height_m"])]
    assert (np.diff([trench_km, *middles]) < 0).all()
    assert 35 < np.degrees(np.arctan2(300, middles[1] - middles[4])) < 65
