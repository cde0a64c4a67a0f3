"""The words of a tsunami warning, for its alarm and its views. None of them rules a tsunami out."""

from feeds.formats.times import from_count
from feeds.tsunami import TsunamiArea, TsunamiLevel
from monitor.alarms.records import Alarm, TsunamiFacts
from monitor.alarms.wording import enumeration
from monitor.gis.tsunami_areas import area_name
from monitor.language import Bilingual, Phrase, translatable
from monitor.store.tsunami_warnings import TsunamiWarning

TITLES: dict[TsunamiLevel, str] = {
    "major": translatable("Major tsunami warning"),
    "warning": translatable("Tsunami warning"),
    "threat": translatable("Tsunami threat"),
    "unknown": translatable("Tsunami alert, level not stated"),
    "advisory": translatable("Tsunami advisory"),
    "watch": translatable("Tsunami watch"),
    "information": translatable("Tsunami information statement"),
}
_LONGEST = 120


def area_words(area: TsunamiArea) -> str:
    return Bilingual(area_name(area), area_name(area, "zh"))


def instruction(warning: TsunamiWarning, level: TsunamiLevel) -> str:
    """Give the agency's instruction, or where it sends none, as P2PQuake does not, words of our own that say so."""
    if given := warning.instruction(level, "en"):
        return Bilingual(given, warning.instruction(level, "zh"))
    if level in ("major", "warning"):
        return Phrase("Leave coasts and rivers for high ground. (Standard advice; the message gives none.)")
    if level == "advisory":
        return Phrase("Stay out of the water and off the shore. (Standard advice; the message gives none.)")
    return "" if level == "information" else Phrase("Follow the agency's advice. The message gives no instruction.")


def ending(state: str, agency: str, until: float) -> str:
    """Say how a warning has ended, or nothing if it is in force."""
    if state == "expired":
        return Phrase("expired at {} UTC, not cancelled", f"{from_count(until, in_seconds=True):%H:%M}")
    if state == "lifted":
        return Phrase("no longer covers our sites or region; still in force elsewhere")
    return Phrase("cancelled by {}", agency) if state == "cancelled" else ""


def reach(alarm: Alarm | None) -> str:
    """Say what a warning means for the room."""
    if not (alarm and alarm.tsunami) or alarm.tsunami.state == "lifted":
        return Phrase("its areas do not touch our sites or region")
    if alarm.tsunami.reach == "sites":
        first, more = alarm.sites[0].name[:80] if alarm.sites else "", len(alarm.sites) + alarm.more_sites - 1
        return Phrase("it touches {} and {:,} more", first, more) if more else Phrase("it touches {}", first)
    if alarm.tsunami.reach == "region":
        return Phrase("it touches our region")
    if alarm.sites:
        return Phrase("a lower level touches {}; whether this one does cannot be told", alarm.sites[0].name[:80])
    return Phrase("whether it touches us cannot be told")


def alarm_text(alarm: Alarm) -> str:
    """Say all that a tsunami's alarm has to say, in one line."""
    facts = alarm.tsunami
    assert facts
    title = Phrase(TITLES[facts.level])
    if facts.state != "in force":
        return Phrase("{} for {}: {}", title, _areas(facts), ending(facts.state, facts.agency, facts.until))
    return Phrase("{} from {} for {}; {}. {}", title, facts.agency, _areas(facts), reach(alarm), _cut(alarm.action))


def _areas(facts: TsunamiFacts) -> str:
    if not facts.areas:
        return Phrase("an unnamed area")
    names = enumeration(list(map(_cut, facts.areas[:2])))
    return Phrase("{} and other areas", names) if len(facts.areas) > 2 else names


def _cut(text: str) -> str:
    if len(text) <= _LONGEST:
        return text
    chinese = text.chinese if isinstance(text, Bilingual) else text
    return Bilingual(*(one[:_LONGEST] + "…" * (len(one) > _LONGEST) for one in (text, chinese)))
