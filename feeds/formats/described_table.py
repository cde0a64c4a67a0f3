"""This module reads delimited text as a user's description says. Each row is a record, with the header for keys."""

from itertools import dropwhile, islice

from feeds.errors import QuakeshadeError
from feeds.formats import delimited, described, explanation
from feeds.formats.description import Description
from feeds.formats.source import RawInput, Records
from feeds.report import Rejected

_MOST_TITLES = 200


def read(source: RawInput, description: Description) -> Records:
    """Read the rows below the first line that has the described columns."""
    for number, line in islice(source.lines(), _MOST_TITLES):
        for separator in ",;\t|":
            [header] = [*delimited.quoted_rows([(number, line.lstrip("#"))], separator)] or [Rejected("")]
            names = [] if isinstance(header, Rejected) else [name.strip() for name in header[1]]
            if described.has(description, dict.fromkeys(names), "time", "latitude", "longitude"):
                return _rows(source, description, names, separator, number)
    needed = ", ".join(dict.fromkeys(description.paths(role)[0] for role in ("time", "latitude", "longitude")))
    raise QuakeshadeError(f"no line names the columns {needed} of the format {description.name}; correct its keys")


def _rows(source: RawInput, description: Description, names: list[str], separator: str, header: int) -> Records:
    for row in delimited.quoted_rows(dropwhile(lambda line: line[0] <= header, source.lines()), separator):
        if isinstance(row, Rejected):
            yield Rejected(row.reason, row.line, description.warning)
            continue
        line, cells = row[0], [cell.strip() for cell in row[1]]
        record = dict(zip(names, cells, strict=False))
        if not any(cells) or cells[0].startswith("#") or cells == names:
            explanation.pass_over("an empty row, a comment or the header again", line)
        elif len(cells) < len(names) or any(cells[len(names) :]):
            yield Rejected(f"it has {len(cells)} values for {len(names)} columns", line, description.warning)
        elif not described.admits(description, record):
            explanation.pass_over("it does not meet the format's `only`", line)
        else:
            yield from described.read_record(record, description, source.catalog, source.options, source.saved, line)
