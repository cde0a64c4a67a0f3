"""All that a situation report rests on, taken from a story at one moment. It can be sent to another process."""

import math
import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from monitor.belts.activity import Band, Tile
from monitor.belts.sequences import Sequence
from monitor.belts.strips import Strip
from monitor.config import Config
from monitor.config.sites import Site
from monitor.report.shift import Shift, shift
from monitor.scene.belts import Belts
from monitor.scene.situation import Situation
from monitor.scene.story import Chronicle, Story
from monitor.seismology.catalog import Catalog
from monitor.store.event import Change
from monitor.terrain.ellipsoid import Array

Source = Literal["live", "store", "replay", "drill"]
_Entry = TypeVar("_Entry")


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Briefing:
    config: Config
    sites: tuple[Site, ...]
    source: Source
    now: float
    picture: Array
    """Of the map: RGB, top row first."""
    versions: list[Change]
    """Of the main event, oldest first. Empty if there is none."""
    members: Catalog
    """Of its sequence."""
    magnitude_types: Counter[str]
    sequences: Mapping[int, Sequence]
    strips: tuple[Strip, ...]
    activity: Mapping[Tile, tuple[Band, ...]]
    names: dict[int, str]
    """The identifiers of the mainshocks, and of the events in strips."""
    shift: Shift | None


def largest_key(situation: Situation, start: float) -> int | None:
    """Of the earthquakes since then; the latest if none has a magnitude."""
    history, rows = situation.history, situation.rows
    events = history.catalog(rows[history["earthquake"][rows] & (history["origin_time"][rows] >= start)])
    largest = events.largest()
    return int(events.key[events.time.argmax() if largest is None else largest]) if len(events) else None


def first_record(story: Story) -> float | None:
    """Of a watch: of a feed's health, or of an alarm. None for a story of catalogues alone."""
    healths, happenings = _oldest_first(story.health, math.inf), _oldest_first(story.happenings, math.inf)
    return min([healths[0].since, *(one.time for one in happenings[:1])]) if healths else None


def _oldest_first(chronicle: Chronicle[_Entry], moment: float) -> list[_Entry]:
    return chronicle.latest(moment, sys.maxsize)[::-1]


def gather(
    config: Config,
    sites: tuple[Site, ...],
    source: Source,
    story: Story,
    situation: Situation,
    belts: Belts,
    picture: Array,
    shift_start: float | None,
) -> Briefing:
    """The main event is the selected one. The belts may trail the situation, so events that are gone are left out."""
    history, survey, main = situation.history, belts.survey, situation.selected
    current = history.current(situation.known)
    row_of = dict(zip(history["key"][current].tolist(), current.tolist(), strict=True))
    keys = [main.event.key, *survey.grouping.members(main.event.key).key.tolist()] if main else []
    rows = np.array([row_of[key] for key in dict.fromkeys(keys) if key in row_of], np.intp)
    rows = rows[history["earthquake"][rows]]
    sequences = {key: sequence for key, sequence in situation.sequences.items() if key in row_of}
    strips = tuple(strip for strip in belts.strips if row_of.keys() >= set(strip.events))
    named = [*sequences, *(key for strip in strips for key in strip.events)]
    happenings, healths = _oldest_first(story.happenings, situation.told), _oldest_first(story.health, situation.told)
    return Briefing(
        config=config,
        sites=sites,
        source=source,
        now=situation.now,
        picture=picture,
        versions=[history.changes[row] for row in main.versions] if main else [],
        members=history.catalog(rows),
        magnitude_types=Counter(history.event(row).preferred.magnitude_type.lower() for row in rows.tolist()),
        sequences=sequences,
        strips=strips,
        activity=survey.activity,
        names={key: history.event(row_of[key]).preferred.event_id for key in named},
        shift=None if shift_start is None else shift(happenings, healths, shift_start, situation.now),
    )
