"""A room's region is read strictly, since a slip in its order would set the room up for another place."""

import unicodedata

from monitor.cli.options import numbers
from monitor.store.selection import Box

_ORDER = "WEST,SOUTH,EAST,NORTH"
_OTHER_ORDERS = ((2, 1, 0, 3), (0, 3, 2, 1), (2, 3, 0, 1), (1, 0, 3, 2), (0, 2, 1, 3), (2, 0, 3, 1))
"""These undo the usual slips: sides or corners exchanged, latitudes first, GMT's W,E,S,N, and S,N,W,E."""


def read_region(text: str) -> Box:
    """Parse a box, and bring its longitudes within 180 degrees. Its west exceeds its east if it crosses that line."""
    tidied = unicodedata.normalize("NFKC", text).replace("−", "-").strip(" []()")
    if len(given := numbers(tidied if "," in tidied else ",".join(tidied.replace(";", " ").split()))) != 4:
        raise ValueError(f"{text!r} is not {_ORDER} in degrees; give four numbers and no spaces, as in -125,32,-114,42")
    if not (problem := _problem(*given)):
        return _within_180(*given)
    meant = [box for order in _OTHER_ORDERS if not _problem(*(box := Box(*(given[at] for at in order))))]
    advice = f"did you mean {written(min(meant, key=area_deg2))}?" if meant else f"give {_ORDER}"
    raise ValueError(f"{text} {problem}; {advice}")


def _problem(west: float, south: float, east: float, north: float) -> str | None:
    if max(abs(south), abs(north)) > 90 or max(abs(west), abs(east)) > 360:
        return "has a latitude beyond 90 or a longitude beyond 360"
    if south > north:
        return "has its south above its north"
    if south == north or not width_deg(Box(west, south, east, north)):
        return "has no area"
    if west > east and (east - west) % 360 > 180:
        return f"would run more than half way round the world (for that, give the east as {east + 360:g})"
    return None


def _within_180(west: float, south: float, east: float, north: float) -> Box:
    if east - west >= 360:
        return Box(-180, south, 180, north)
    return Box(round((west + 180) % 360 - 180, 6), south, round(180 - (180 - east) % 360, 6), north)


def width_deg(box: Box) -> float:
    return 360 if box.east - box.west >= 360 else (box.east - box.west) % 360


def area_deg2(box: Box) -> float:
    return width_deg(box) * (box.north - box.south)


def centre(box: Box) -> tuple[float, float]:
    return (box.west + width_deg(box) / 2 + 180) % 360 - 180, (box.south + box.north) / 2


def widened(box: Box, least_deg: float) -> Box:
    """Return the box, grown about its centre until neither side is shorter than this."""
    across, along = (max(least_deg - side, 0) / 2 for side in (width_deg(box), box.north - box.south))
    return _within_180(box.west - across, max(box.south - along, -90), box.east + across, min(box.north + along, 90))


def transposed(box: Box) -> Box | None:
    """Return the box that was meant if its latitudes were given first, or None if there can be none."""
    other = box.south, box.west, box.north, box.east
    return None if _problem(*other) else Box(*other)


def written(box: Box, separator: str = ",") -> str:
    return separator.join(f"{side:.9g}" for side in box)
