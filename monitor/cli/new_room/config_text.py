"""This module writes a new room's configuration, with a comment on each choice."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from feeds.presets import PRESETS, SEEDLINK_PRESETS
from monitor.alarms.rules import BY_INTENSITY, WITHOUT_ESTIMATES
from monitor.cli.new_room import choices
from monitor.cli.new_room.files import RoomFiles
from monitor.cli.new_room.region import centre, written
from monitor.cli.new_room.survey import Survey, chief_towns, country_names
from monitor.store.selection import Box
from monitor.terrain.tile_server import PRESETS as TILE_PRESETS

_SCALES = {"mmi": "Modified Mercalli intensity", "jma": "JMA shindo"}
_NAMED = 4


@dataclass(frozen=True, slots=True)
class RoomPlan:
    """A RoomPlan holds what the user asked for, and what is known of the region."""

    region: Box
    survey: Survey
    files: RoomFiles
    sites: Path | None
    feeds: tuple[str, ...]
    """These take the place of the feeds that would be chosen."""
    tiles: str | None
    """With None, the line that names the usual tiles is left off."""

    @property
    def sources(self) -> list[str]:
        regional = [name for name in choices.regional_feeds(self.region, self.survey) if not PRESETS[name].needs_key]
        network, is_own = choices.stations(self.region, self.survey)
        return list(dict.fromkeys(self.feeds or (*regional, *choices.WORLD_FEEDS, *[network] * is_own)))


def config_text(plan: RoomPlan) -> str:
    heading = [
        f"# A room for {place(plan.survey)}, written by `quakeshade init`. Once you edit it, init leaves it alone.",
        "# The watch contacts only the hosts that are named here. docs/configuration.md has every key.",
    ]
    store = ["[store]", f"path = {_quoted(plan.files.relative(plan.files.folder / 'store.sqlite'))}"]
    parts = heading, _feeds(plan), _display(plan), _shaking(plan), _sites(plan), store, _terrain(plan), _belts(plan)
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


def place(found: Survey) -> str:
    named = country_names(found.chief_countries[:_NAMED]) + _and_more(found.chief_countries)
    return named or ("much of the world" if found.towns else "a region with no towns")


def remarks(plan: RoomPlan) -> list[str]:
    """List what the user must know about the choices. The file says the same."""
    said = _warning_remark(plan), _zone_remark(plan.survey), _country_remark(plan.survey), _sites_remark(plan)
    return [remark for remark in said if remark]


def _warning_remark(plan: RoomPlan) -> str | None:
    return choices.warning_notice([one for one in plan.sources if one not in SEEDLINK_PRESETS], plan.survey)


def _sites_remark(plan: RoomPlan) -> str | None:
    stand_ins = "large towns stand" if plan.survey.towns else "the region's centre stands"
    return None if plan.sites else f"No --sites were given, so {stand_ins} in for them."


def _and_more(listed: Sequence[str]) -> str:
    return f" and {len(listed) - _NAMED} more" if listed[_NAMED:] else ""


def _zone_remark(found: Survey) -> str | None:
    if not found.timezones:
        return "No one time zone fits the region, so the clock shows UTC."
    own, *others = found.timezones
    spanned = f"The region spans time zones. The clock shows {own}, not {', '.join(others[:_NAMED])}"
    return f"{spanned}{_and_more(others)}." if others else None


def _country_remark(found: Survey) -> str | None:
    first = country_names(found.chief_countries[:1])
    return f"The region spans countries. The scale is the one for {first}." if found.chief_countries[1:] else None


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _comment(remark: str | None) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(remark or "", 118)]


def _feed(source: str) -> list[str]:
    preset, hosts = PRESETS.get(source.lower()), ", ".join(choices.hosts_of(source))
    about = f"  # {preset.about if preset else 'Live stations'}: {hosts}" if hosts else ""
    return ["[[feed]]", f"source = {_quoted(source)}{about}"]


def _feeds(plan: RoomPlan) -> Iterator[str]:
    yield from _comment(_warning_remark(plan))
    for source in plan.sources:
        yield from _feed(source)
    for name in choices.regional_feeds(plan.region, plan.survey):
        if PRESETS[name].needs_key and name not in plan.sources:
            yield f"# The preset {name} fits too, but needs a key: see docs/feeds.md."
    if (network := choices.stations(plan.region, plan.survey)[0]) not in plan.sources:
        yield "# This public network may have stations here. Turn it on, and `quakeshade doctor` counts them."
        yield from (f"# {line}" for line in _feed(network))
    yield from ("", "[stations]", f"region = [{written(plan.region, ', ')}]")


def _display(plan: RoomPlan) -> Iterator[str]:
    yield "[display]"
    yield f"home = [{written(plan.region, ', ')}]  # West, south, east, north"
    yield from _comment(_zone_remark(plan.survey))
    yield f"timezone = {_quoted((*plan.survey.timezones, 'UTC')[0])}"
    yield 'language = "en"  # Or "zh"'


def _shaking(plan: RoomPlan) -> Iterator[str]:
    model = choices.model(plan.region, plan.survey)
    yield "[shaking]"
    yield from _comment(_country_remark(plan.survey))
    scale = _SCALES.get(model, "Chinese intensity. Which of its four models fits is a guess by province: check it")
    yield f'model = "{model}"  # {scale}'


def _sites(plan: RoomPlan) -> Iterator[str]:
    yield "[sites]"
    if plan.sites:
        yield f"file = {_quoted(plan.files.relative(plan.sites))}"
        return
    yield from _comment(f'{_sites_remark(plan)} Replace this list with file = "sites.csv".')
    yield "places = ["
    stand_ins = [(town.name, town.longitude, town.latitude) for town in chief_towns(plan.region, plan.survey)]
    for name, longitude, latitude in stand_ins or [("Centre of the region", *centre(plan.region))]:
        yield f"  {{ name = {_quoted(name)}, longitude = {longitude:.4f}, latitude = {latitude:.4f} }},"
    yield from ("]", "", "[alarms]")
    yield "# The usual three rules, and three for earthquakes between those places. Your own sites need none of this."
    yield "rule = ["
    for rule in BY_INTENSITY:
        classes = f'mmi = "{rule.mmi}", china = "{rule.china}", shindo = "{rule.shindo}"'
        yield f'  {{ name = "{rule.name}", priority = "{rule.priority}", {classes} }},'
    for rule in WITHOUT_ESTIMATES:
        conditions = f"magnitude = {rule.magnitude}, bounds = [{written(plan.region, ', ')}]"
        yield f'  {{ name = "M{rule.magnitude} in the region", priority = "{rule.priority}", {conditions} }},'
    yield "]"


def _terrain(plan: RoomPlan) -> Iterator[str]:
    source = plan.tiles or "aws"
    line = f"tiles = {_quoted(TILE_PRESETS.get(source.lower(), source))}"
    yield "[terrain]"
    yield from [line] if plan.tiles else ["# With --offline, the next line is left off.", f"# {line}"]
    yield f"tile_max_zoom = {choices.tile_zoom(plan.region)}  # Raise it to stream finer ground as you zoom in."
    yield f"cache = {_quoted(plan.files.relative(plan.files.folder / 'tiles'))}"


def _belts(plan: RoomPlan) -> Iterator[str]:
    yield "[[layer]]  # Where the store's past earthquakes are dense. Each run of init draws them again."
    yield f"file = {_quoted(plan.files.relative(plan.files.belts))}"
    yield 'name = "Local belts"'
    yield 'kind = "belts"'
    # In the built-in look, one that lies inside a shipped belt would seem to be a hole in it.
    yield from ('fill = "#b878e8"', 'stroke = "#b878e8"')
