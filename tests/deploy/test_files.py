"""The units, the image's command and the example configurations. No feed is contacted."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from monitor.alarms.rules import Rules
from monitor.cli.commands import live, serve
from monitor.config import read_config
from tests.support.stores import quake

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.mark.parametrize("name", ["hub", "broker", "console"])
def test_systemd_finds_no_fault_in_a_unit(tmp_path, name):
    """It looks for the program, so that is given as it lies here."""
    unit = tmp_path / f"quakeshade-{name}.service"
    text = (DEPLOY / "systemd" / unit.name).read_text()
    unit.write_text(text.replace("/opt/quakeshade/bin", str(Path(sys.executable).parent)))
    checked = subprocess.run(["systemd-analyze", "verify", "--man=no", unit], capture_output=True, text=True)
    assert (checked.returncode, [line for line in checked.stderr.splitlines() if unit.name in line]) == (0, [])
    assert "Restart=always" in text
    assert re.search(r"^(User=(?!root)|ConditionUser=!root)", text, re.MULTILINE)


def test_the_commands_in_the_units_and_the_image_parse():
    lines = [re.search(r"ExecStart=\S+ (.*)", path.read_text())[1] for path in DEPLOY.glob("systemd/*-[hc]*.service")]
    image = json.loads(re.search(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)[1])
    configs = []
    for name, *arguments in [*map(shlex.split, lines), image]:
        context = {"serve": serve, "live": live}[name].command.make_context(name, arguments)
        configs.append(context.params["config"].name)
        assert bool(read_config(DEPLOY / configs[-1]).hub.publish) == (name == "serve")
    assert sorted(configs) == ["console.toml", "hub.toml", "hub.toml"]


@pytest.mark.parametrize(
    ("name", "longitude", "latitude", "magnitude", "words"),
    [
        ("sichuan", 103.32, 31.0, 7.9, "at 成都"),
        ("japan", 130.75, 32.79, 7.0, "at 熊本"),
        ("california", -118.54, 34.21, 6.7, "at Los Angeles"),
        ("global", 37.01, 37.23, 7.8, "MMI"),
    ],
)
def test_an_example_loads_and_alarms_for_its_regions_great_earthquake(name, longitude, latitude, magnitude, words):
    config = read_config(DEPLOY / "examples" / f"{name}.toml")
    assert len({feed.open("client").name for feed in config.feed}) == len(config.feed) > 0
    rules = Rules(config, config.sites.read())
    found = rules.assess(quake("a:x", longitude=longitude, latitude=latitude, magnitude=magnitude))
    assert (found.rule.priority, words in found.text) == ("critical", True), found.text
    assert rules.assess(quake("a:x", longitude=longitude, latitude=latitude, magnitude=2.0)).rule is None
    assert rules.assess(quake("a:x", longitude=-30, latitude=0, magnitude=6.0)).rule is None
