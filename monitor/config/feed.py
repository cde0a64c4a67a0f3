from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from pydantic import Field, PrivateAttr

from feeds.formats.description import Description
from monitor.config.format import FormatSection, format_named
from monitor.config.section import AccessSection
from monitor.config.stations import Patterns

if TYPE_CHECKING:
    from feeds.watch import Feed


class FeedSection(AccessSection):
    """A [[feed]] table names one source of reports or waveforms. docs/feeds.md explains each key."""

    source: str = Field(repr=False)
    name: str | None = Field(default=None, min_length=1)
    catalog: str | None = Field(default=None, min_length=1)
    format: str | None = Field(default=None, min_length=1)
    address: str | None = Field(default=None, repr=False)
    interval_s: float | None = Field(default=None, gt=0)
    silence_s: float | None = Field(default=None, gt=0)
    second_connection: bool = True
    select: Patterns = ()

    _read_as: Description | str | None = PrivateAttr(default=None)

    def with_format(self, formats: Sequence[FormatSection]) -> Self:
        """Return a copy that knows the format which it names, or raise a ValueError if there is no such format."""
        copy = self.model_copy()
        copy._read_as = self.format and format_named(self.format, formats)
        return copy

    def open(self, client_id: str | None) -> "Feed":
        """Open the feed. Each MQTT feed needs its own `client_id`, the same at every start; None keeps no session."""
        from feeds.sources import open_feed

        settings = {key: value for key, value in self if key != "format"}
        return open_feed(client_id=client_id, read_as=self._read_as, **settings)
