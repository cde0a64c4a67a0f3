"""GLSL sources. A line `#include "name"` is replaced by that file, and `$name` by the constant of that name."""

import re
from importlib import resources
from string import Template


def source(name: str, **constants: str) -> str:
    text = Template(resources.files(__name__).joinpath(name).read_text(encoding="utf-8")).substitute(constants)
    return re.sub(r'^#include "(.+)"$', lambda include: source(include[1], **constants), text, flags=re.MULTILINE)
