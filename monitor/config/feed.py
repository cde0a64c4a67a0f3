"""A [[feed]] table."""

from monitor.config.section import Section


class FeedSection(Section):
    source: str
    """A preset or a URL, as `--feed` takes."""
