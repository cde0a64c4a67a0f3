"""The [store] table."""

from platformdirs import user_data_path
from pydantic import Field

from monitor.config.section import FilePath, Section


class StoreSection(Section):
    path: FilePath = Field(default_factory=lambda: user_data_path("quakeshade") / "store.sqlite")
