"""The [hub] table, which only `serve` reads. docs/deployment.md explains each key."""

from pydantic import Field

from monitor.config.section import AccessSection


class HubSection(AccessSection):
    """The [hub] table says where `serve` publishes for consoles, and under what name: by default, the machine's."""

    publish: str | None = Field(default=None, repr=False)
    name: str | None = Field(default=None, pattern=r"^[\w.-]+$", max_length=64)
    window_hours: float = Field(default=24, gt=0, le=24 * 366)
