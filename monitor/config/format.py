from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from feeds.errors import QuakeshadeError
from feeds.formats import plugins, times
from feeds.formats.description import Description, describe
from feeds.report import Scale
from monitor.config.section import Section


class FormatSection(Section):
    """A [[format]] table describes a sender's JSON, CSV, XML or RSS. docs/formats.md explains each key."""

    name: str = Field(min_length=1)
    records: str = ""
    id: str | None = None
    time: str | None = None
    date: str | None = None
    latitude: str | None = None
    longitude: str | None = None
    depth: str | None = None
    magnitude: str | None = None
    magnitude_type: str | None = None
    place: str | None = None
    type: str | None = None
    serial: str | None = None
    updated: str | None = None
    intensity: str | None = None
    status: str | None = None
    cancelled: str | None = None
    test: str | None = None
    final: str | None = None
    tsunami: str | None = None
    patterns: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    only: dict[str, str] = Field(default_factory=dict)
    timezone: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    depth_unit: Literal["km", "m"] = "km"
    scale: Scale | None = None
    agency: str = ""
    warning: bool = False
    relists: bool = False
    coast: str = ""

    @field_validator("patterns", mode="before")
    @classmethod
    def _one_or_several(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {path: (texts,) if isinstance(texts, str) else texts for path, texts in table.items()}

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name if name and times.read_zone(name) else None
        except QuakeshadeError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        describe(**dict(self))
        return self


def format_named(name: str, formats: Sequence[FormatSection]) -> Description | str:
    """Return the description of this name, or the name itself if it is a plug-in's. Raise a ValueError for neither."""
    for section in formats:
        if section.name == name:
            return describe(**dict(section))
    if name in plugins.installed():
        return name
    known = ", ".join([*(section.name for section in formats), *plugins.installed()])
    way_out = f"expected one of {known}" if known else "describe it in a [[format]] table of the configuration"
    raise ValueError(f"no format is named {name!r}; {way_out}")
