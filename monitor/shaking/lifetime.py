"""How long an earthquake matters."""

import numpy as np

from monitor.arrays import Array
from monitor.seismology.catalog import DAY_S

UNPLACED_S = 60.0
"""For so long, shaking is taken to be still to come if nothing says where it will be."""
TRAVEL_S = 600.0
"""By then the S wave has left all ground where it could be felt."""
DAMAGE_S = 3 * DAY_S
"""An earthquake that raised a damaging alarm matters for at least this long."""
INCIDENT_S = 7 * DAY_S
"""An earthquake can be a site's worst for this long, and a watch keeps it in memory for as long."""
LONGEST_S = 45 * DAY_S
BRIEF = 3.7
"""An earthquake of this magnitude or less matters only for TRAVEL_S."""


def lifetime_s(magnitude: Array | float) -> Array:
    """Give three hours to an M5 and ten times as long for each magnitude more, between ten minutes and 45 days."""
    return np.fmin(np.fmax(3 * 3600 * 10.0 ** (magnitude - 5), TRAVEL_S), LONGEST_S)
