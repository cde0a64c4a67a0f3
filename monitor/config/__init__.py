"""The configuration: one validated TOML file, one module a table."""

import tomllib
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from feeds.errors import QuakeshadeError
from monitor.config.alarms import AlarmsSection
from monitor.config.belts import BeltsSection
from monitor.config.display import DisplaySection
from monitor.config.errors import describe_errors, describe_syntax_error
from monitor.config.feed import FeedSection
from monitor.config.format import FormatSection
from monitor.config.hub import HubSection
from monitor.config.impact import ImpactSection
from monitor.config.layer import LayerSection, MapSection
from monitor.config.section import Section
from monitor.config.shaking import ShakingSection
from monitor.config.sites import SitesSection
from monitor.config.stations import StationsSection
from monitor.config.store import StoreSection
from monitor.config.terrain import TerrainSection
from monitor.config.web import WebSection

MAX_BYTES = 2**20
_CHECK_PATH = "check the path given to --config"


class Config(Section):
    """A Config holds every table of the configuration file."""

    store: StoreSection = Field(default_factory=StoreSection)
    format: tuple[FormatSection, ...] = ()
    feed: tuple[FeedSection, ...] = ()
    display: DisplaySection = Field(default_factory=DisplaySection)
    terrain: TerrainSection = Field(default_factory=TerrainSection)
    map: MapSection = Field(default_factory=MapSection)
    layer: tuple[LayerSection, ...] = ()
    shaking: ShakingSection = Field(default_factory=ShakingSection)
    sites: SitesSection = Field(default_factory=SitesSection)
    impact: ImpactSection = Field(default_factory=ImpactSection)
    belts: BeltsSection = Field(default_factory=BeltsSection)
    alarms: AlarmsSection = Field(default_factory=AlarmsSection)
    stations: StationsSection = Field(default_factory=StationsSection)
    hub: HubSection = Field(default_factory=HubSection)
    web: WebSection = Field(default_factory=WebSection)

    @field_validator("format")
    @classmethod
    def _named_apart(cls, formats: tuple[FormatSection, ...]) -> tuple[FormatSection, ...]:
        if len({one.name for one in formats}) < len(formats):
            raise ValueError("two formats have the same name; give each a name of its own")
        return formats

    @field_validator("feed")
    @classmethod
    def _with_formats(cls, feeds: tuple[FeedSection, ...], info: ValidationInfo) -> tuple[FeedSection, ...]:
        formats = info.data.get("format")  # They are absent if one is wrong, which is an error of its own.
        return feeds if formats is None else tuple(one.with_format(formats) for one in feeds)

    def overriding(self, table: str, **keys: object) -> Self:
        """Return a copy with these keys of one table replaced. None, a flag that was not given, replaces nothing."""
        given = {key: value for key, value in keys.items() if value is not None}
        return self.model_copy(update={table: getattr(self, table).model_copy(update=given)})


class ConfigError(QuakeshadeError):
    """A ConfigError lists all that is wrong with a configuration file. Its message gives the first."""

    def __init__(self, path: Path, *problems: str) -> None:
        more = f" (and {len(problems) - 1} more: `quakeshade doctor` lists them)" * (len(problems) > 1)
        super().__init__(f"{path}: {problems[0]}{more}")
        self.problems = problems


def read_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(path, f"{error.strerror}; {_CHECK_PATH}") from error
    if len(content) > MAX_BYTES:
        raise ConfigError(path, f"it is larger than the limit of {MAX_BYTES >> 20} MiB; {_CHECK_PATH}")
    try:
        tables = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise ConfigError(path, "it is not in UTF-8, as TOML must be; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise ConfigError(path, describe_syntax_error(error, content)) from error
    try:
        return Config.model_validate(tables, context={"folder": path.resolve().parent})
    except ValidationError as error:
        raise ConfigError(path, *describe_errors(error, Config)) from error
