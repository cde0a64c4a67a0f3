"""The one kind of error that is shown to users."""


class QuakeshadeError(Exception):
    """A failure a user can act on. Its text is one line: the file or feed, the cause, and the way out."""
