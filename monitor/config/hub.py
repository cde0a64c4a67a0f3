"""The [hub] table, which only `serve` reads. docs/deployment.md explains each key."""

from pydantic import Field

from monitor.config.access import AccessSection


class HubSection(AccessSection):
    publish: str | None = Field(default=None, repr=False)
    name: str | None = Field(default=None, pattern=r"^[\w.-]{1,64}$")
    """By default, the machine's."""
    window_hours: float = Field(default=24, gt=0, le=24 * 366)
