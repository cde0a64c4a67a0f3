"""Options of the commands that draw."""

import contextlib
import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from monitor.cli.options import FILE, Command, moment, numbers, terrain_options
from monitor.config import Config
from monitor.config.layer import LayerSection
from monitor.heap import share_heap

_LARGEST_PX = 8192


@dataclass(frozen=True, slots=True)
class Viewing:
    """Viewing holds the view's flags. A camera is longitude, latitude, range in m, and perhaps heading and pitch."""

    size: tuple[int, int] | None
    camera: tuple[float, ...] | None
    show_volumes: bool


@dataclass(frozen=True, slots=True)
class Pacing:
    """Pacing holds a replay's --speed, --start and --end."""

    speed: float | None = None
    start: float | None = None
    end: float | None = None


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*[x×]\s*(\d+)\s*", text.lower())
    if not match or not all(16 <= int(side) <= _LARGEST_PX for side in match.groups()):
        raise ValueError(f"{text!r} is not WxH, such as 1280x720, with each from 16 to {_LARGEST_PX}")
    return int(match[1]), int(match[2])


def _camera(text: str) -> tuple[float, ...]:
    if len(found := numbers(text)) not in (3, 5):
        raise ValueError(f"{text!r} is not LON,LAT,RANGE_KM or LON,LAT,RANGE_KM,HEADING,PITCH")
    longitude, latitude, range_km, *angles = found
    if abs(latitude) > 90 or abs(longitude) > 360:
        raise ValueError(f"{text!r} does not start with a longitude and then a latitude")
    if not 0.01 <= range_km <= 1e6 or (angles and not -90 <= angles[1] <= 0):
        raise ValueError(f"{text!r} needs a range from 0.01 to 1,000,000 km, and a pitch from -90 (straight down) to 0")
    return longitude, latitude, 1000 * range_km, *angles


def _speed(text: str) -> float | None:
    if text.lower() == "auto":
        return None
    with contextlib.suppress(ValueError):
        if 0.1 <= (speed := float(text.lower().removesuffix("x"))) <= 100_000:
            return speed
    raise ValueError(f"{text} is neither auto nor between 0.1 and 100000")


def layer_option(command: Command) -> Command:
    """Add each --layer to `config`. This goes below `config_options`."""

    @click.option("--layer", type=FILE, multiple=True, metavar="FILE", help="A GIS file of your own. Repeatable.")
    @functools.wraps(command)
    def wrapper(config: Config, layer: tuple[Path, ...], **rest: Any) -> Any:
        layers = config.layer + tuple(LayerSection(file=path) for path in layer)
        return command(config=config.model_copy(update={"layer": layers}), **rest)

    return wrapper


def view_options(command: Command) -> Command:
    """Pass `viewing`, and apply the terrain's flags and --layer to `config`. This goes below `config_options`."""

    @terrain_options
    @layer_option
    @click.option("--size", type=_size, metavar="WxH", help="In pixels.")
    @click.option("--camera", type=_camera, metavar="LON,LAT,RANGE_KM[,HEADING,PITCH]", help="Pitch -90 looks down.")
    @click.option("--volumes", is_flag=True, help="Show the volumes and the quadtree's boxes.")
    @click.option("--language", type=click.Choice(["en", "zh"], False), help="Of all its words.")
    @functools.wraps(command)
    def wrapper(config: Config, language: str | None, **rest: Any) -> Any:
        viewing = Viewing(rest.pop("size"), rest.pop("camera"), rest.pop("volumes"))
        return command(config=config.overriding("display", language=language), viewing=viewing, **rest)

    return wrapper


def wall_option(command: Command) -> Command:
    """Apply --wall to `config`. This goes below `config_options`."""

    @click.option("--wall", is_flag=True, help="The map fills the screen, and a warning takes a band across it.")
    @functools.wraps(command)
    def wrapper(config: Config, wall: bool, **rest: Any) -> Any:
        return command(config=config.overriding("display", wall=wall or None), **rest)

    return wrapper


def window_options(command: Command) -> Command:
    """Apply the window's flags to `config`. This goes below `config_options`."""

    @wall_option
    @click.option("--fullscreen", is_flag=True, help="Fill the monitor.")
    @click.option("--monitor", type=click.IntRange(1), metavar="N", help="Which one, from 1.")
    @click.option("--wall-monitor", type=click.IntRange(1), metavar="N", help="Open a wall there, beside the desk.")
    @click.option("--operator", metavar="NAME", help="The name to log actions under.")
    @functools.wraps(command)
    def wrapper(config: Config, **rest: Any) -> Any:
        given = {name: rest.pop(name) or None for name in ("fullscreen", "monitor", "wall_monitor", "operator")}
        share_heap()
        return command(config=config.overriding("display", **given), **rest)

    return wrapper


def pace_options(command: Command) -> Command:
    """Pass `pacing`: the speed and the period of a replay."""

    @click.option("--speed", type=_speed, metavar="N", help="From 0.1 to 100000. By default the pace is automatic.")
    @click.option("--start", type=moment, metavar="T", help="ISO 8601; UTC unless it says otherwise.")
    @click.option("--end", type=moment, metavar="T")
    @functools.wraps(command)
    def wrapper(speed: float | None, start: float | None, end: float | None, **rest: Any) -> Any:
        if start is not None and end is not None and end <= start:
            raise click.UsageError("--end must come after --start")
        return command(pacing=Pacing(speed, start, end), **rest)

    return wrapper
