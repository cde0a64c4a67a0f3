"""The display's language and any other, through gettext. Catalogues are compiled as they are read, so none is stale."""

import contextlib
import gettext
import io
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from typing import Any, Self

from monitor import data

LANGUAGES = {"en": "English", "zh": "中文"}
_translations = gettext.NullTranslations()
_of_this_thread = ContextVar[gettext.NullTranslations]("translations")


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib

    return gettext.GNUTranslations(io.BytesIO(polib.pofile(str(data.path(f"{language}.po"))).to_binary()))


def set_language(language: str) -> None:
    global _translations
    _translations = _catalogue(language)


@contextlib.contextmanager
def in_language(language: str) -> Iterator[None]:
    """Use a language for a while, and then go back to the one before."""
    before = current_language()
    set_language(language)
    try:
        yield
    finally:
        set_language(before)


@contextlib.contextmanager
def thread_language(language: str) -> Iterator[None]:
    """Use a language for a while on this thread alone, while others go on in the display's."""
    before = _of_this_thread.set(_catalogue(language))
    try:
        yield
    finally:
        _of_this_thread.reset(before)


def current_language() -> str:
    return _of_this_thread.get(_translations).info().get("language", "en")


class Phrase(str):
    """A Phrase is English with figures in it, which can still be translated where it is shown."""

    __slots__ = ("parts",)
    parts: tuple[Any, ...]

    def __new__(cls, pattern: str, *values: object) -> Self:
        phrase = super().__new__(cls, pattern.format(*values))
        phrase.parts = pattern, *values
        return phrase

    def __reduce__(self) -> tuple[Any, ...]:
        return Phrase, self.parts


class Bilingual(str):
    """A Bilingual is English that brings its own Chinese, as a town's name or a logged alarm's text does."""

    __slots__ = ("chinese",)
    chinese: str

    def __new__(cls, english: str, chinese: str) -> Self:
        words = super().__new__(cls, english)
        words.chinese = chinese
        return words

    def __reduce__(self) -> tuple[Any, ...]:
        return Bilingual, (str(self), self.chinese)


def _(message: str) -> str:
    return _worded(message, _of_this_thread.get(_translations))


def translate(message: str, language: str) -> str:
    """Word a message in a language, on any thread and whatever the display's is. Its first use reads the catalogue."""
    return _worded(message, _catalogue(language))


def _worded(message: str, catalogue: gettext.NullTranslations) -> str:
    if isinstance(message, Bilingual):
        return (catalogue.info().get("language") == "zh" and message.chinese) or str(message)
    if isinstance(message, Phrase):
        pattern, *values = message.parts
        values = [_worded(one, catalogue) if isinstance(one, Phrase | Bilingual) else one for one in values]
        return _worded(pattern, catalogue).format(*values)
    return catalogue.gettext(message) if message else ""


def translatable(message: str) -> str:
    """Mark a message that is translated later, where it is shown."""
    return message
