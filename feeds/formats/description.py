"""A description says where a sender's records are, and which of their keys is what.

The agencies' layouts in data/descriptions.toml and a user's [[format]] tables are descriptions with the same keys.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from feeds.report import Scale

ROLES = (
    *("id", "time", "date", "latitude", "longitude", "depth", "magnitude", "magnitude_type", "place", "type"),
    *("serial", "updated", "intensity", "status", "cancelled", "test", "final", "tsunami"),
)
Pairs = tuple[tuple[str, str], ...]
Patterns = tuple[tuple[str, re.Pattern[str]], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Description:
    """A description is how to read one sender's JSON, CSV, XML or RSS. docs/formats.md explains each field."""

    name: str
    records: str = ""
    """This is the path to the list of records, or to the only one."""
    keys: Pairs = ()
    """Each pair is a role and the path to its value in a record."""
    patterns: Patterns = ()
    """Each is searched for in the value at its path, and its groups are named after roles. It wins over `keys`."""
    only: Patterns = ()
    """A record is this sender's earthquake only if each of these is found in the value at its path."""
    timezone: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    depth_unit: Literal["km", "m"] = "km"
    scale: Scale | None = None
    agency: str = ""
    warning: bool = False
    relists: bool = False
    """The sender gives no identifier, and lists an earthquake again when it revises it."""
    coast: str = ""
    """A record whose `tsunami` flag is set warns this area. Without it, the record's place is named."""

    def paths(self, role: str) -> list[str]:
        """Return the paths at which a role's value may be found."""
        searched = [path for path, pattern in self.patterns if role in pattern.groupindex]
        return searched + [path for known, path in self.keys if known == role]

    def may_be_warning(self, payload: bytes) -> bool:
        """Say whether a message that cannot be parsed may well be one of this sender's warnings."""
        paths = (path for role in ("id", "time", "latitude", "longitude") for path in self.paths(role))
        names = {name.rpartition(".")[2] for path in paths for name in path.split("|")}
        return self.warning and any(re.search(rf"\b{re.escape(name)}\b".encode(), payload) for name in names)


def describe(**table: Any) -> Description:
    """Make a description from the keys of a TOML table, or raise a ValueError that says what is wrong with them."""
    keys = tuple((role, path) for role in ROLES if (path := table.pop(role, None)))
    patterns, only = (_compiled(table.pop(name, {})) for name in ("patterns", "only"))
    found = Description(keys=keys, patterns=patterns, only=only, **table)
    for path, pattern in patterns:
        if not pattern.groupindex or not pattern.groupindex.keys() <= set(ROLES):
            raise ValueError(f"the pattern for {path} needs groups (?P<NAME>...), each one of {', '.join(ROLES)}")
    if lacking := [role for role in ("time", "latitude", "longitude") if not found.paths(role)]:
        raise ValueError(f'it does not say where the {" or ".join(lacking)} is; add {lacking[0]} = "KEY"')
    if found.warning and not found.paths("id"):
        raise ValueError('a warning needs id = "KEY", or each of its revisions would be another earthquake')
    if found.warning and not (found.paths("magnitude") or found.paths("intensity")):
        raise ValueError('a warning needs magnitude = "KEY" or intensity = "KEY", or it could raise no alarm')
    if found.paths("intensity") and not found.scale:
        raise ValueError('an intensity needs its scale; add scale = "mmi", "china" or "shindo"')
    return found


def _compiled(table: dict[str, Any]) -> Patterns:
    compiled = []
    for path, texts in table.items():
        for text in [texts] if isinstance(texts, str) else texts:
            try:
                compiled.append((path, re.compile(text)))
            except (re.error, OverflowError) as error:
                raise ValueError(f"the pattern for {path} is not a regular expression: {error}") from None
    return tuple(compiled)


@cache
def shipped(kind: Literal["nested", "rss"]) -> tuple[Description, ...]:
    """Return the agencies' descriptions of one kind, in the order in which they are tried."""
    tables = tomllib.loads((files("feeds.formats") / "data" / "descriptions.toml").read_text("utf-8"))
    return tuple(describe(**table) for table in tables[kind])
