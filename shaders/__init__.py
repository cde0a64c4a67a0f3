"""GLSL sources. A line `#include "name"` is replaced by that file."""

import re
from importlib import resources


def source(name: str) -> str:
    text = resources.files(__name__).joinpath(name).read_text(encoding="utf-8")
    return re.sub(r'^#include "(.+)"$', lambda include: source(include[1]), text, flags=re.MULTILINE)
