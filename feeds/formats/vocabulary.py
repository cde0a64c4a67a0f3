"""This module loads the words, zones and agencies' layouts in `data/`, where they can be added to without code."""

import re
import tomllib
import unicodedata
from importlib.resources import files
from typing import Any

_ACCENTS = re.compile("[\u0300-\u036f]")
_LOOKALIKES = str.maketrans("º˚\u0131", "°°i")


def folded(text: str) -> str:
    """Put text in lower case without accents. An ordinal sign becomes the degree sign that it is typed for."""
    plain = unicodedata.normalize("NFKD", text.translate(_LOOKALIKES)).casefold()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", plain))


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((files("feeds.formats") / "data" / f"{name}.toml").read_text("utf-8"))


def _split(table: dict[str, str]) -> dict[str, list[str]]:
    return {key: folded(words).split() for key, words in table.items()}


_words, _zones = _load("vocabulary"), _load("zones")

COLUMNS = _split(_words["columns"])
SHORT_NAMES = _split(_words["short_names"])
QUALIFIERS = _split(_words["qualifiers"])
WORDS: dict[str, frozenset[str]] = {kind: frozenset(words) for kind, words in _words["words"].items()}
MONTHS = {name: month for month, names in enumerate(_words["months"]["names"], 1) for name in names.split()}
ZONES = {name: zone for zone, names in _zones["zones"].items() for name in folded(names).split()}
AMBIGUOUS_ZONES: dict[str, list[str]] = _zones["ambiguous"]
LAYOUTS: list[dict[str, Any]] = _load("layouts")["layout"]
