"""`quakeshade incident`."""

import json
import logging
import sys
from typing import TYPE_CHECKING, Any, get_args

import click

from feeds.errors import QuakeshadeError
from monitor.cli.options import config_options, debug_option, format_option, moment, operator_option
from monitor.cli.table import plain, print_table, time_cell, until_the_reader_leaves
from monitor.config import Config
from monitor.language import LANGUAGES
from monitor.store.logbook import LONGEST_TEXT, Note, Outcome, WriteEntry

if TYPE_CHECKING:
    from monitor.situation.incident import Call, Incident
    from monitor.situation.snapshot import Situation
    from monitor.situation.stored import StoredWatch

logger = logging.getLogger(__name__)

_OUTCOMES = {outcome.replace(" ", "-"): outcome for outcome in get_args(Outcome)} | {"undo": "undone"}
_language_option = click.option(
    "--language", type=click.Choice(list(LANGUAGES)), help="By default that of the display."
)


def _text(typed: str) -> str:
    if len(typed) > LONGEST_TEXT:
        raise QuakeshadeError(f"a text or a name has at most {LONGEST_TEXT:,} characters; nothing was written")
    return typed.encode(errors="replace").decode()


def _open(config: Config) -> "StoredWatch":
    from monitor.situation.stored import StoredWatch

    return StoredWatch(config)


def _incident(situation: "Situation") -> "Incident":
    if not situation.incident:
        raise QuakeshadeError("no incident is open; `quakeshade incident open ID` opens one for an event")
    return situation.incident


def _print(lines: list[str] | tuple[str, ...], format_: str = "table") -> None:
    with until_the_reader_leaves():
        click.echo(json.dumps({"lines": lines}, indent=2) if format_ == "json" else "\n".join(map(plain, lines)))


@click.group("incident", invoke_without_command=True)
@format_option("json")
@config_options
@click.pass_context
def command(context: click.Context, config: Config, format_: str) -> None:
    """List the open incident's calls, tick them, write notes, brief and hand over.

    A `serve` or `live` that runs on the same store follows at once.
    """
    if context.invoked_subcommand:
        if any(value and value != "table" for value in context.params.values()):
            raise click.UsageError(f"give the options after `{context.invoked_subcommand}`")
        return
    situation = _open(config).situation()
    if format_ == "table":
        return _print_list(situation)
    with until_the_reader_leaves():
        click.echo(json.dumps(_fields(situation), indent=2))


def _fields(situation: "Situation") -> dict[str, Any]:
    """Give the incident as `situation` does, with the contacts, operators and notes that it leaves out."""
    from feeds.formats.times import iso
    from monitor.situation.incident_fields import incident_fields

    found: dict[str, Any] | None = None
    if incident := situation.incident:
        public = incident_fields(incident)
        private = (
            {"contact": one.site.contact or None, "phone": one.site.phone or None, "who": one.last and one.last.who}
            for one in incident.calls
        )
        found = {**public, "calls": [{**row, **more} for row, more in zip(public["calls"], private, strict=True)]}
    notes = [{"time": iso(one.time), "who": one.who, "text": one.text} for one in situation.logbook.notes]
    return {"time": iso(situation.now), "incident": found, "notes": notes}


def _print_list(situation: "Situation") -> None:
    from monitor.situation import call_words

    if incident := situation.incident:
        opened, due = call_words.utc(incident.opened), call_words.due_words(incident.due)
        shocks = [one.text + " (CANCELLED)" * (one.cancelled is not None) for one in incident.shocks]
        heading = f"Incident open since {opened}, as of {time_cell(situation.now)}. {due}."
        _print([heading, *shocks, *filter(None, [call_words.lapsed_words(incident)]), ""])
        headings = ["site", "class", "action", "contact", "phone", "state", "who", "time (UTC)", "call again"]
        print_table(headings, map(_row, incident.calls))
    else:
        _print(["No incident is open."])
    if notes := situation.logbook.notes:
        _print([""])
        print_table(["time (UTC)", "who", "note"], ([time_cell(one.time)[:19], one.who, one.text] for one in notes))


def _row(call: "Call") -> list[str]:
    from monitor.situation.call_words import class_words, flag_words

    site, last = call.site, call.last
    now = next((one.stated for one in call.figures[:1] if not one.stated.cancelled), None)
    shaking = (class_words(now), now.action) if now else ("-", "")
    signed = (last.who, time_cell(last.time)[:19]) if last else ("", "")
    return [site.name, *shaking, site.contact, site.phone, call.state, *signed, flag_words(call)]


@command.command()
@_language_option
@format_option("json")
@debug_option
@config_options
def brief(config: Config, language: str | None, format_: str) -> None:
    """Print a short briefing, ready to paste into a message."""
    from monitor.situation.briefing_text import briefing_text

    situation = _open(config).situation()
    _print(briefing_text(situation, language or config.display.language, config.display.timezone), format_)


@command.command("call")
@click.argument("site")
@click.argument("outcome", type=click.Choice(list(_OUTCOMES)))
@click.option("--as-of", type=moment, metavar="T", help="When the list that you read from was printed; by default now.")
@debug_option
@operator_option
@config_options
def tick(config: Config, site: str, outcome: str, as_of: float | None, operator: str) -> None:
    """Log a call with the figures that the contact was given, or take the last one back.

    SITE is a name, a part that only one name has, or LON,LAT where two sites share a name.
    """
    from monitor.situation.call_words import figure_words, flag_words, joined

    watch = _open(config)
    call = _call_to(_incident(watch.situation()), site)
    if outcome == "undo" and not call.entries:
        raise QuakeshadeError(plain(f"{call.site.name} has no call to take back"))
    if as_of is not None and outcome != "undo":
        call = _incident(watch.situation(as_of)).call_to(call.site)
    watch.write(call.command(_OUTCOMES[outcome], _text(operator)))  # type: ignore[arg-type]
    figures = [figure_words(one.stated) for one in call.figures[:5] if outcome not in ("undo", "no-answer")]
    now = _incident(watch.situation()).call_to(call.site)
    again = f"CALL AGAIN: {flag_words(now)}" if now.flag else ""
    logger.info("%s", plain(f"{call.site.name}: {joined([now.state, *figures, again])}"))


def _call_to(incident: "Incident", typed: str) -> "Call":
    sites = incident.callable_sites
    placed = {one: f"{one.longitude:g},{one.latitude:g}" for one in sites}
    found = [one for one, position in placed.items() if typed in (one.name, position)]
    found = found or [one for one in placed if typed.strip() and typed.casefold() in one.name.casefold()]
    if len(found) == 1:
        return incident.call_to(found[0])
    choices = "; ".join(f"{one.name} ({placed[one]})" for one in found[:8])
    problem = f"may be any of {len(found):,} sites: {choices}" if found else "is no site's name"
    raise QuakeshadeError(f"{typed!r} {problem}; nothing was logged")


@command.command()
@click.argument("text")
@debug_option
@operator_option
@config_options
def note(config: Config, text: str, operator: str) -> None:
    """Write a note in the logbook."""
    from monitor.situation.stored import write_entry

    write_entry(config, WriteEntry(Note(who=_text(operator), text=_text(text))))


@command.command("handover")
@_language_option
@format_option("json")
@debug_option
@config_options
def print_handover(config: Config, language: str | None, format_: str) -> None:
    """Print what is open, shelved, blind and still to be called."""
    from monitor.situation.handover import handover

    _print(handover(_open(config).situation(), language or config.display.language), format_)


@command.command("sign")
@click.argument("name")
@_language_option
@format_option("json")
@debug_option
@config_options
def sign_handover(config: Config, name: str, language: str | None, format_: str) -> None:
    """Print the handover, and sign for those lines as the next operator. At a terminal it asks first."""
    from monitor.situation.handover import handover, sign

    watch = _open(config)
    _print(lines := handover(watch.situation(), language or config.display.language), format_)
    if sys.stdin.isatty():
        click.confirm("Sign for these lines?", abort=True, err=True)
    watch.write(sign(lines, _text(name), relieved := watch.operator, config.store.path))
    logger.info("%s", plain(f"{name} has relieved {relieved}"))


@command.command()
@click.option("--force", is_flag=True, help="Even if calls are due.")
@debug_option
@operator_option
@config_options
def close(config: Config, force: bool, operator: str) -> None:
    """Close the incident."""
    watch = _open(config)
    if (incident := _incident(watch.situation())).due and not force:
        raise QuakeshadeError(f"calls are still due: {incident.due:,}; make them, or close it with --force")
    watch.write(incident.close(_text(operator)))
    logger.info("the incident is closed")


@command.command("open")
@click.argument("event", metavar="ID")
@debug_option
@operator_option
@config_options
def open_for(config: Config, event: str, operator: str) -> None:
    """Open an incident for an event that `quakeshade events` lists, or open again the one that held it."""
    from monitor.cli.earthquakes import key_named
    from monitor.situation.incident import open_incident

    watch = _open(config)
    chosen = watch.situation(selected_key=key_named(event, watch.events())).selected
    assert chosen
    watch.write(open_incident(chosen, _text(operator)))
    logger.info("the incident is open; calls due: %d", _incident(watch.situation()).due)
