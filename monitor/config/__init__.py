"""The configuration: one validated TOML file, one module a table."""

import tomllib
from pathlib import Path

from pydantic import Field, ValidationError

from feeds.errors import QuakeshadeError
from monitor.config.alarms import AlarmsSection
from monitor.config.belts import BeltsSection
from monitor.config.display import DisplaySection
from monitor.config.feed import FeedSection
from monitor.config.layer import LayerSection, MapSection
from monitor.config.section import Section
from monitor.config.shaking import ShakingSection
from monitor.config.sites import SitesSection
from monitor.config.store import StoreSection
from monitor.config.terrain import TerrainSection


class Config(Section):
    store: StoreSection = Field(default_factory=StoreSection)
    feed: tuple[FeedSection, ...] = ()
    display: DisplaySection = Field(default_factory=DisplaySection)
    terrain: TerrainSection = Field(default_factory=TerrainSection)
    map: MapSection = Field(default_factory=MapSection)
    layer: tuple[LayerSection, ...] = ()
    shaking: ShakingSection = Field(default_factory=ShakingSection)
    sites: SitesSection = Field(default_factory=SitesSection)
    belts: BeltsSection = Field(default_factory=BeltsSection)
    alarms: AlarmsSection = Field(default_factory=AlarmsSection)


def read_config(path: Path) -> Config:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(tables, context={"folder": path.resolve().parent})
    except OSError as error:
        raise QuakeshadeError(f"{path}: {error.strerror}; check the path given to --config") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise QuakeshadeError(f"{path}: not valid TOML in UTF-8: {error}") from error
    except ValidationError as error:
        mistake = error.errors()[0]
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in mistake["loc"])
        expected = "no such key" if mistake["type"] == "extra_forbidden" else mistake["msg"]
        raise QuakeshadeError(f"{path}: {key.lstrip('.')}: {expected.removeprefix('Value error, ')}") from error
