"""A user can tell us what a catalogue does not say itself."""

from dataclasses import dataclass

from feeds.formats.description import Description


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """These options say how to read a file that states no time zone, column names or placeholders."""

    timezone: str | None = None
    """Times that state no zone are in this one, which is an IANA name or an offset such as +08:00."""
    columns: tuple[str, ...] = ()
    """These name the columns of a table with no header."""
    unknown: tuple[tuple[str, str], ...] = ()
    """Each pair is a column and the value that stands for unknown in it."""
    read_as: Description | str | None = None
    """The input is read by this description, or by the plug-in of this name, and is not recognised by its content."""
    explain: bool = False
    """How each file was read is logged, at the level INFO."""

    encoding: str | None = None
    """A file's text is in this encoding, such as cp949, and none is detected."""

    @property
    def description(self) -> Description | None:
        return self.read_as if isinstance(self.read_as, Description) else None
