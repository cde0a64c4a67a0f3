"""The Japan Meteorological Agency's words mean the same in its own XML and in the relays' JSON."""

import unicodedata

TEST_STATUSES = ("訓練", "試験")
ASSUMED_HYPOCENTRE = "仮定震源要素"
TSUNAMI_SERIES = "jma-tsunami"
"""Each tsunami bulletin gives every area under a warning in Japan, and so replaces all those before it."""
_HEIGHTS = {"巨大": "huge", "高い": "high", "10m超": "over 10 m", "0.2m未満": "under 0.2 m"}


def tsunami_height(description: str) -> str:
    height = unicodedata.normalize("NFKC", description)
    return _HEIGHTS.get(height) or height.replace("m", " m")


def event_type(comment: object, magnitude: float | None) -> str:
    """Tell an eruption, which is sent as a distant earthquake with no magnitude, by the word for it in the comment."""
    return "volcanic eruption" if magnitude is None and isinstance(comment, str) and "噴火" in comment else "earthquake"
