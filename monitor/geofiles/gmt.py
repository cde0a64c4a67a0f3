"""Lines of longitude and latitude in plain text, as GMT and the PB2002 plate model write them."""

import re
from pathlib import Path

SUFFIXES = (".gmt", ".dat", ".txt", ".xy", ".dig")
_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
_GMT_POINT = re.compile(rf"{_NUMBER}(?:\s+{_NUMBER}(?:\s|$)|\s*,\s*{_NUMBER}\s*(?:,|$))")
"""A point has one separator throughout, so that 103,5 31,2 is refused and not read as 103 and 5."""
_END_OF_SEGMENT = "*** end of line segment"


def is_gmt(path: Path) -> bool:
    """Tell GMT from a table with a header, which may have the same suffix."""
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        start = file.read(2**20)
    first = next((line for line in map(str.strip, start.split("\n")) if line and not line.startswith("#")), ">")
    return first.startswith(">") or bool(_GMT_POINT.match(first)) or _END_OF_SEGMENT in start


def tidy_gmt(path: Path, encoding: str | None) -> bytes:
    """Rewrite GMT for GDAL, which needs a header and a first >, stops at an empty line, and takes any word for 0."""
    text = path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    has_titles = title_is_due = _END_OF_SEGMENT in text
    lines = ["# @VGMT1.0 @GLINESTRING @Nname @Tstring" if has_titles else "# @VGMT1.0"]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            continue
        if line.startswith(("#", ">")):
            lines.append(line)
        elif line.startswith(_END_OF_SEGMENT):
            title_is_due = True
        elif title_is_due and not _GMT_POINT.match(line):
            title = " ".join(re.sub(r'["|@]', " ", line).split()).replace("\\", "\\\\")
            lines += [">", f'# @D"{title}"']
            title_is_due = False
        elif point := _GMT_POINT.match(line):
            lines += [">"] * title_is_due + [f"{point[1]} {point[2] or point[3]}"]
            title_is_due = False
        else:
            raise ValueError(f"line {number} does not start with two numbers, as in GMT; correct it")
    starts = [index for index, line in enumerate(lines) if not line.startswith("#")]
    if any(line.startswith(">") for line in lines) and not lines[starts[0]].startswith(">"):
        lines.insert(starts[0], ">")
    return "\n".join([*lines, ""]).encode()
