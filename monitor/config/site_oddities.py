"""What is probably wrong with a list of sites although each row can be read."""

from collections.abc import Sequence
from statistics import median_low

from monitor.config.site_table import listed
from monitor.geofiles.vocabulary import known, normalised

_POLAR_SOUTH, _POLAR_NORTH = -60, 72
_APART_DEG = 5


def oddities(sites: Sequence[tuple[str, float, float]]) -> list[str]:
    """Return a sentence for each kind of oddity among these names, longitudes and latitudes."""
    found = {
        "0, 0 is in the Atlantic, and often stands for no position; check it": [
            name for name, east, north in sites if east == north == 0
        ],
        "longitude and latitude may be swapped, or a sign lost; check them": _polar(sites) or _strays(sites),
        "it is watched as a site; remove its row if it only sums the others": [
            name for name, *_ in sites[-1:] if normalised(name) in known("rows")["total"]
        ],
        "some letters could not be read; save the file in UTF-8": [name for name, _, _ in sites if "\ufffd" in name],
    }
    return [f"{listed(names)}: {words}" for words, names in found.items() if names]


def is_total(sites: Sequence[tuple[str, float, float]]) -> bool:
    """Tell whether the last of these is called a total, and its latitude is the sum of the others'."""
    name, _, north = sites[-1]
    is_called_so = len(sites) > 2 and normalised(name) in known("rows")["total"]
    return is_called_so and abs(north - sum(other for _, _, other in sites[:-1])) < 0.01


def _polar(sites: Sequence[tuple[str, float, float]]) -> list[str]:
    """Name the sites if all are near a pole, as those of the Andes or India are when they are swapped."""
    are_polar = all(abs(east) < 60 and not _POLAR_SOUTH < north < _POLAR_NORTH for _, east, north in sites)
    return [name for name, *_ in sites] if are_polar else []


def _strays(sites: Sequence[tuple[str, float, float]]) -> list[str]:
    """Name the few sites that lie far from the rest, but among them once swapped or given the other sign."""
    sample = sites[:: len(sites) // 200 + 1]
    middle = median_low(east for _, east, _ in sample), median_low(north for _, _, north in sample)

    def apart(east: float, north: float) -> float:
        return max(abs(east - middle[0]), abs(north - middle[1]))

    near = 2 * median_low(apart(east, north) for _, east, north in sample) + 1
    far = 3 * near + _APART_DEG
    return [
        name
        for name, east, north in (sites if len(sites) > 2 else ())
        if (abs(east - middle[0]) > far or abs(north - middle[1]) > far)
        and min(apart(north, east), apart(-east, north), apart(east, -north), apart(-east, -north)) < near
    ]
