"""What an epicentre's disc says: magnitude by its size, and age by its colour."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike


AGE_LIMITS_S = (3600.0, 86400.0, 7 * 86400.0)


def diameter_px(magnitude: ArrayLike) -> Any:
    """An unknown magnitude is drawn as a small one."""
    return np.interp(np.nan_to_num(magnitude, nan=2.5), (1, 3, 4, 5, 6, 7, 9), (3, 4.5, 6, 9.5, 14, 20, 32))
