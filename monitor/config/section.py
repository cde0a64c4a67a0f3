from pathlib import Path
from typing import Annotated, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from feeds.transports.endpoint import Access


class Section(BaseModel):
    """A Section is a frozen TOML table that refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_one(cls, value: object, info: ValidationInfo) -> object:
        if not isinstance(value, bool):
            return value
        kind = cls.model_fields[info.field_name or ""].annotation
        if {int, float} & {kind, *get_args(kind)}:
            raise ValueError(f"expected a number, not {str(value).lower()}")
        return value


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    if any(character < " " for character in str(path)):
        raise ValueError(r"expected a path with no control character; write one with a backslash as 'C:\new'")
    try:
        return (info.context or {}).get("folder", Path()) / path.expanduser()
    except RuntimeError:
        raise ValueError(f"expected a path, but there is no home folder {path.parts[0]}") from None


FilePath = Annotated[Path, AfterValidator(beside_the_file)]
"""A relative path starts from the configuration file's folder."""


class AccessSection(Section):
    """An AccessSection holds the keys with which a feed, a hub or an alarm output logs in."""

    username: str | None = Field(default=None, repr=False)
    password_env: str | None = None
    password_file: FilePath | None = None
    ca_file: FilePath | None = None

    @property
    def access(self) -> Access:
        return Access(self.username, self.password_env, self.password_file, self.ca_file)
