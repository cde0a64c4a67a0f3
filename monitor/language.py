"""The display's language, through gettext. Catalogues are compiled as they are read, so none can go stale."""

import gettext
import io

from monitor import data

LANGUAGES = {"en": "English", "zh": "中文"}
_translations = gettext.NullTranslations()


def speak(language: str) -> None:
    global _translations
    _translations = gettext.NullTranslations()
    if language != "en":
        import polib

        _translations = gettext.GNUTranslations(io.BytesIO(polib.pofile(str(data.path(f"{language}.po"))).to_binary()))


def spoken() -> str:
    return _translations.info().get("language", "en")


def _(message: str) -> str:
    return _translations.gettext(message) if message else ""


def translatable(message: str) -> str:
    """Marks a message that is translated later, where it is shown."""
    return message
