"""The alarm, the situation, the drawn zones and `predict` give one intensity."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
import shapely
from pyproj import Geod

from monitor.alarms.rules import Rules
from monitor.scene.overlay import Switch
from monitor.scene.palette import PALETTES
from monitor.scene.zones import ZoneArtist, zoned_events
from monitor.seismology.geodesy import Ellipse
from monitor.shaking.estimate import TOLERANCE
from monitor.shaking.evidence import read_observations
from monitor.terrain.relief import Relief
from tests.support.situations import Night, warning
from tests.support.stores import quake

WGS84 = Geod(ellps="WGS84")
MODELS = "mmi", "china-tibet", "china-east", "jma", "allen2012"


def away(azimuth_deg, km):
    longitude, latitude, _ = WGS84.fwd(100, 30, azimuth_deg, 1000 * km)
    return {"longitude": longitude, "latitude": latitude}


def covers(ground, site):
    if not isinstance(ground, Ellipse):
        return shapely.intersects_xy(ground, site.longitude, site.latitude)
    azimuth_deg, _, metres = WGS84.inv(ground.longitude, ground.latitude, site.longitude, site.latitude)
    turn = np.radians(azimuth_deg - ground.azimuth_deg)
    return np.hypot(metres * np.cos(turn) / ground.major_m, metres * np.sin(turn) / ground.minor_m) <= 1


def drawn_class(situation, site):
    """The highest class whose fill covers the site, among the shapes that go to the volumes."""
    artist, key = ZoneArtist(Relief()), situation.focus.event.key
    (zoned,) = (one for one in zoned_events(situation) if one.key == key)
    shapes = artist.draw_event(zoned, next(iter(PALETTES.values()))).drawing.shapes
    fills = [
        (shape.style.order, name[1])
        for name, shape in shapes.items()
        if name[-1] == "fill" and covers(shape.footprint, site)
    ]
    assert all(order[0] == Switch.ZONES for order, _ in fills)
    return max(fills, default=(0, None))[1]


def observations_file(dice, path):
    rows = [(*away(dice.uniform(0, 360), dice.uniform(5, 150)).values(), dice.uniform(5, 40)) for _ in range(30)]
    path.write_text("\n".join(["longitude,latitude,pgv_cms", *(",".join(map(str, row)) for row in rows)]))
    return path


@pytest.mark.parametrize("seed", range(15))
def test_every_view_gives_the_same_intensity(seed, cli, monkeypatch, tmp_path):
    """A third of the cases have aftershocks, which `predict` cannot be given, and a third have observations.

    Each of these meets each model once.
    """
    dice, model = random.Random(seed), MODELS[seed % len(MODELS)]
    has_aftershocks, is_observed = seed % 3 == 1, seed % 3 == 2
    places = [{"name": f"S{number}", **away(dice.uniform(0, 360), dice.uniform(15, 120))} for number in range(4)]
    night, judged, real = Night(True, sites={"places": places}, shaking={"model": model}), {}, Rules._shaking
    monkeypatch.setattr(Rules, "_shaking", lambda rules, *given: judged.setdefault(given, real(rules, *given)))
    report = warning("a", 0, 0, round(dice.uniform(6.8, 8), 1), depth_km=round(dice.uniform(5, 25)))
    night.receive(report := replace(report, strike_deg=dice.choice([None, None, 70.0])), 5)
    if dice.random() < 0.5:
        night.receive(quake("net:b", 1, 8, magnitude=round(report.magnitude + dice.uniform(-1, 0.6), 1)), 60)
    trend = dice.uniform(0, 180)
    for number in range(40 * has_aftershocks):
        place = away(trend + dice.gauss(0, 4), dice.uniform(-50, 50))
        night.receive(quake(f"net:after{number}", 200 + 40 * number, magnitude=2.5, **place), 210 + 40 * number)
    if is_observed:
        night.attach(report, read_observations(observations_file(dice, tmp_path / "seen.csv")), 600)
    situation = night.at(2000)
    card, stated = situation.focus, situation.focus.report

    worst = [status.worst.shaking for status in situation.sites]
    assert judged[stated, card.impact.evidence].intensity.value == card.strongest.intensity
    assert card.strongest.intensity == max(one.intensity for one in worst)
    assert f" {card.strongest.intensity_class.label} estimated at {card.strongest.site.name}" in card.alarm.text
    for one in worst:
        slack = 2 * TOLERANCE * card.impact.forecast.contoured
        assert drawn_class(situation, one.site) in {
            one.scale.classify(one.intensity + by).label for by in (-slack, slack)
        }
    if not has_aftershocks:
        given = [f"--magnitude={stated.magnitude}", f"--depth={stated.depth_km}", f"--epicentre=100,{stated.latitude}"]
        given += [f"--strike={stated.strike_deg}"] * (stated.strike_deg is not None)
        given += [f"--observations={tmp_path / 'seen.csv'}"] * is_observed
        given += [f"--site={place['longitude']},{place['latitude']}" for place in places]
        predicted = json.loads(cli("predict", *given, f"--model={model}", "--format=json")[1])
        assert [one.intensity for one in worst] == pytest.approx([one["intensity"] for one in predicted], abs=1e-5)


def test_the_aftershocks_strike_turns_the_alarm_together_with_the_map():
    night = Night(sites={"places": [{"name": "Along", **away(50, 110)}]}, shaking={"model": "china-tibet"})
    night.receive(warning("a", 0, 0, 7.2), 5)
    before = night.at(100).focus
    for number in range(30):
        night.receive(
            quake(f"net:{number}", 200 + 30 * number, magnitude=3, **away(50, 4 * number - 60)), 210 + 30 * number
        )
    after = night.at(1200).focus
    assert (before.report.strike_deg, after.report.strike_deg) == (None, 50)
    assert [(one.strongest.intensity_class.label, one.alarm.priority) for one in (before, after)] == [
        ("V", "high"),
        ("VI", "critical"),
    ]
    assert len(after.revisions) == 1 < len(after.versions)
