"""Which of an event's solutions is shown, and why."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from feeds.formats.values import is_row_number
from feeds.report import Report
from monitor.config.store import Authority
from monitor.language import translatable
from monitor.store.association import Group, by_name, closeness
from monitor.store.entry import Action
from monitor.store.event import Event
from monitor.store.frozen import quick_maker
from monitor.store.orders import Orders
from monitor.store.record import Record, compare, newest, restores, revision
from monitor.store.selection import Box

_event = quick_maker(Event)


def only_solution(key: int, report: Report, received: float, former_warnings: tuple[Report, ...] = ()) -> Event:
    """Describe an earthquake that has one record."""
    return _event(key, report, "the only solution", (report,), received, former_warnings=former_warnings)


def describe(group: Group, orders: Orders, authorities: Sequence[Authority]) -> tuple[Record, Event] | None:
    """Return a group's preferred record and its event, or None while only a bare cancellation is known."""
    if len(group) == 1:
        [only] = group
        if only.report.origin_time is None:
            return None
        event = only_solution(int(only.key), only.report, only.first_received, _former_warnings(group))
        pin = _pin(only, orders)
        return only, replace(event, reason=f"pinned by {pin.who}", pinned=True) if pin else event
    records = sorted(group, key=by_name)
    located = [record for record in records if record.report.origin_time is not None]
    if not located:
        return None
    withdrawn = _withdrawn(group)
    best, reason = _prefer(located, withdrawn, orders, authorities)
    solutions = {one: replace(one.report, cancelled=True) if one in withdrawn else one.report for one in records}
    left = [record for record in located if record not in withdrawn]
    replaced = [one for one in left if any(_is_one_sender(new, one) and _supersedes(new, one) for new in left)]
    return best, Event(
        key=int(min(record.key for record in located)),
        preferred=solutions[best],
        reason=reason,
        solutions=tuple(solutions.values()),
        first_received=min(record.first_received for record in located),
        former_warnings=_former_warnings(left),
        superseded=tuple(record.report for record in replaced) if len(replaced) < len(left) else (),
        pinned=bool(_pin(best, orders)),
    )


def _pin(record: Record, orders: Orders) -> Action | None:
    pin = orders.pins.get(record.id)
    return pin if pin and record.was_meant(pin.time) else None


def _prefer(
    candidates: list[Record], withdrawn: set[Record], orders: Orders, authorities: Sequence[Authority]
) -> tuple[Record, str]:
    """Keep the best candidates by each test in turn, and return the last one with the test that left it."""
    tests: list[tuple[str, Callable[[Record], float]]] = [
        (translatable("the others are cancelled"), lambda one: one not in withdrawn),
        (translatable("pinned by {}"), lambda one: pin.rank if (pin := _pin(one, orders)) else 0),
        (translatable("the latest revision"), lambda one: not any(_supersedes(other, one) for other in candidates)),
        (translatable("located, not assumed"), lambda one: not one.report.assumed_hypocentre),
        (translatable("has a magnitude"), lambda one: one.report.magnitude is not None),
        (translatable("the authority for the region"), lambda one: -_rank(one.report, authorities)),
        (translatable("reviewed"), lambda one: one.report.reviewed),
        (
            translatable("the others are far smaller"),
            lambda one: not any(_dwarfs(other.report, one.report) for other in candidates),
        ),
        (translatable("an agency's, not our own detection"), lambda one: not one.report.is_own),
        (translatable("a catalogue entry, not a warning"), lambda one: not one.report.warning),
        (translatable("the newest"), lambda one: revision(one.report)[1]),
    ]
    if len(candidates) == 1:
        return candidates[0], translatable("the only solution")
    for reason, merit in tests:
        merits = [merit(candidate) for candidate in candidates]
        candidates = [candidate for candidate, its in zip(candidates, merits, strict=True) if its == max(merits)]
        if len(candidates) == 1:
            order = _pin(candidates[0], orders)
            return candidates[0], reason.format(order and order.who)
    return candidates[0], translatable("first by name among equals")


def _former_warnings(records: Iterable[Record]) -> tuple[Report, ...]:
    revised = (one for one in records if len(one.entries) > 1 and not (one.report.warning or one.report.cancelled))
    warnings = ([each for each in one.entries if each.report.warning and not each.report.cancelled] for one in revised)
    return tuple(newest(entries).report for entries in warnings if entries)


def _withdrawn(group: Group) -> set[Record]:
    """Find the cancelled records. A cancellation reaches its record by any route, and all that that had superseded.

    It does not reach a newer record that has absorbed or restored the cancelled one, nor pass from a warning to
    another catalogue's entry, nor to another agency's warning.
    """
    found = [(record, record.cancellation) for record in group if record.cancellation]
    withdrawn = {record for record, _ in found}
    for gone, word in found:
        for record in group - withdrawn:
            report = record.report
            if gone.report.warning and not report.warning and report.catalog != word.catalog:
                continue
            if restores(report, word) or _are_rivals(report, gone.report):
                continue
            if report.event_id == word.event_id or (record.shares_a_name(gone) and _is_no_newer(report, word)):
                withdrawn.add(record)
                found.append((record, report))
    return withdrawn


def _is_no_newer(report: Report, cancellation: Report) -> bool:
    """Tell whether an alias's cancellation reaches this report. An undated one spares its catalogue's dated ones."""
    if order := compare(cancellation, report):
        return order > 0
    return report.catalog != cancellation.catalog or revision(cancellation) >= revision(report)


def _is_one_sender(one: Record, other: Record) -> bool:
    ours, theirs = one.report, other.report
    return ours.catalog == theirs.catalog or (bool(ours.agency) and ours.agency == theirs.agency)


def _are_rivals(one: Report, other: Report) -> bool:
    """Tell whether two agencies have warned, perhaps under the same identifier by chance."""
    named = one.warning and other.warning and one.agency and other.agency
    return bool(named) and one.catalog != other.catalog and one.agency.casefold() != other.agency.casefold()


def _supersedes(one: Record, other: Record) -> bool:
    """Tell whether one record replaces another: as the newer revision, or else the later receipt of other values."""
    ours, theirs = one.report, other.report
    if one is other or _are_rivals(ours, theirs):
        return False
    if not one.shares_a_name(other):
        observed = ours.is_observed_shaking or theirs.is_observed_shaking
        renamed = ours.catalog == theirs.catalog and not observed and closeness(ours, theirs)
        return bool(renamed) and (ours.reviewed - theirs.reviewed or compare(ours, theirs)) > 0
    if ours.catalog != theirs.catalog:
        # A bulletin may take the identifier of its warning, and two files may both have a row 7.
        counted = is_row_number(ours.event_id) and not (ours.agency and ours.agency == theirs.agency)
        if ours.warning != theirs.warning or counted:
            return False
    if order := compare(ours, theirs):
        return order > 0
    return (
        ours.event_id == theirs.event_id
        and revision(ours) == revision(theirs)
        and one.entry.seq > other.entry.seq
        and replace(ours, catalog=theirs.catalog) != theirs
    )


def _dwarfs(one: Report, other: Report) -> bool:
    """Tell whether one is far larger. An automatic catalogue can list a mainshock as moderate, and so hide it."""
    return one.magnitude is not None and other.magnitude is not None and one.magnitude > other.magnitude + 1


def _rank(report: Report, authorities: Sequence[Authority]) -> float:
    assert report.longitude is not None and report.latitude is not None
    names = (report.catalog.casefold(), report.agency.casefold())
    for rank, authority in enumerate(authorities):
        if authority.name.casefold() in names and Box(*authority.region).contains(report.longitude, report.latitude):
            return rank
    return math.inf
