"""What a user can tell us about a catalogue that does not say it itself."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ReadOptions:
    timezone: str | None = None
    """The zone of times that state none: an IANA name or an offset such as +08:00."""
    columns: tuple[str, ...] = ()
    """Column names for a table with no header."""
    unknown: tuple[tuple[str, str], ...] = ()
    """Pairs of a column and the value that stands for unknown in it."""
