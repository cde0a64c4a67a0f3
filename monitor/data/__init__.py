"""The data that ships with the package. docs/data.md credits its publishers."""

from pathlib import Path


def path(name: str) -> Path:
    return Path(__file__).with_name(name)
