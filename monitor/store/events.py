"""Events kept up to date as entries and orders come, at a cost that does not grow with their number.

Only the groups that an entry touches (the core) and those linked to them (the rim) are associated afresh. If the rim
comes out as it was, every link from it to the rest is refused just as before, so the result is that of associating
everything. If not, the rim's changed groups join the core and the step repeats.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat

from monitor.config.store import Authority
from monitor.store.association import Group, Links, associate
from monitor.store.entry import Entry
from monitor.store.event import Event
from monitor.store.orders import Orders
from monitor.store.preference import describe
from monitor.store.record import Record, RecordId, record_id

Difference = list[tuple[int, Event | None]]
"""The keys of events that are no more, then the events that are new or changed."""


class Events:
    def __init__(self, authorities: Sequence[Authority] = (), orders: Orders | None = None) -> None:
        self._authorities = authorities
        self._links = Links(orders or Orders())
        self._groups: dict[Record, Group] = {}
        self._described: dict[Group, tuple[int, Event]] = {}
        self.by_seq: dict[int, Event] = {}
        """Every event, under the `seq` of the entry that its preferred solution comes from."""

    def holding(self, identity: RecordId) -> Event | None:
        record = self._links.records.get(identity)
        described = self._described.get(self._groups[record]) if record else None
        return described[1] if described else None

    def add(self, entries: Iterable[Entry]) -> Difference:
        touched = set()
        for entry in entries:
            if (identity := record_id(entry.report)) in self._links.records:
                self._links.remove(record := self._links.records[identity])
                record.add(entry)
            else:
                record = Record(entry)
            self._links.add(record)
            touched.add(record)
        if len(touched) == 1 and record not in self._groups and not any(self._links.of(record)):
            return self._describe([frozenset(touched)], {})  # Most reports are of a new earthquake, on its own.
        return self._regroup(touched)

    def obey(self, orders: Orders) -> Difference:
        concerned = orders.differences(self._links.orders)
        self._links.orders = orders
        return self._regroup({record for identity in concerned if (record := self._links.records.get(identity))})

    def _regroup(self, unsettled: set[Record]) -> Difference:
        core: set[Record] = set()
        linked: set[Record] = set()
        groups: set[Group] = set()
        while unsettled:
            for record in self._with_their_groups(unsettled):
                core.add(record)
                if others := [other for _, other in self._links.of(record)]:
                    linked.update(others, [record])
            if not linked:
                break
            linked = self._with_their_groups(linked)
            groups = associate(linked, self._links.orders)
            unsettled = {record for group in groups for record in group - core if group != self._groups[record]}
        groups = {group for group in groups if not group.isdisjoint(core)}
        return self._replace(core, [*groups, *(frozenset([record]) for record in core - linked)])

    def _with_their_groups(self, records: set[Record]) -> set[Record]:
        return records.union(*filter(None, map(self._groups.get, records)))

    def _replace(self, core: set[Record], groups: list[Group]) -> Difference:
        before = {}
        for group in filter(None, map(self._groups.get, core)):
            if group in self._described:
                seq, event = self._described.pop(group)
                before[event.key] = self.by_seq.pop(seq)
        return self._describe(groups, before)

    def _describe(self, groups: list[Group], before: dict[int, Event]) -> Difference:
        after = {}
        for group in groups:
            for record in group:
                self._groups[record] = group
            if described := describe(group, self._links.orders, self._authorities):
                preferred, event = described
                self._described[group] = preferred.entry.seq, event
                self.by_seq[preferred.entry.seq] = event
                if not before or before.pop(event.key, None) != event:
                    after[event.key] = event
        return [*zip(sorted(before), repeat(None)), *sorted(after.items())]
