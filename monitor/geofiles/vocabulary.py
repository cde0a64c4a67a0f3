"""The words of vocabulary.toml, and headers spelled so that they can be compared with them."""

import re
import tomllib
from functools import cache
from pathlib import Path

from feeds.formats import columns
from feeds.formats.vocabulary import folded

_REMARK = re.compile(r"(?<=.)[(（\[].*", re.DOTALL)
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def normalised(text: str) -> str:
    return columns.normalised(folded(text[:200]))


@cache
def known(section: str) -> dict[str, tuple[str, ...]]:
    """Return each list of words in a section of the vocabulary."""
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))[section]
    return {key: tuple(map(normalised, words.split())) for key, words in lists.items()}


def title_of(header: str) -> str:
    """Spell a header one way, without a remark in brackets such as the (MMI) of Alarm at (MMI)."""
    return normalised(_REMARK.sub("", header[:200]))


def words_of(header: str) -> list[str]:
    """Split a header such as FACILITY_NAME or decimalLatitude into its words."""
    return [normalised(word) for word in _BETWEEN_WORDS.split(header[:200]) if word]
