"""A list of changes that keeps most of them as bytes, in a quarter of the memory."""

import pickle
from collections.abc import Iterable, Iterator

from feeds.report import Report
from monitor.store.event import Change
from monitor.store.preference import only_solution
from monitor.store.row import fits_columns, from_row, to_row


class PackedChanges:
    """A change to a lone catalogue entry is packed until it is asked for by number, and is then always one object.

    Iterating gives copies, and leaves everything packed.
    """

    def __init__(self) -> None:
        self._items: list[Change | bytes] = []

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, number: int) -> Change:
        change = self._items[number] = _unpacked(self._items[number])
        return change

    def __iter__(self) -> Iterator[Change]:
        return map(_unpacked, self._items)

    def extend(self, changes: Iterable[Change]) -> None:
        self._items += [_packed(change) for change in changes]

    def only(self, numbers: Iterable[int]) -> "PackedChanges":
        fewer = PackedChanges()
        fewer._items = [self._items[number] for number in numbers]
        return fewer

    def preferred(self, start: int) -> Iterator[Report | None]:
        """Yield the preferred solution of each change from this one on, which is quicker than the whole change."""
        for item in self._items[start:]:
            if isinstance(item, bytes):
                yield from_row(pickle.loads(item)[-1])
            else:
                yield item.event.preferred if item.event else None


def _packed(change: Change) -> Change | bytes:
    event = change.event
    if not (event and fits_columns(report := event.preferred)):
        return change
    if event != only_solution(change.key, report, event.first_received):
        return change
    return pickle.dumps((change.time, change.key, change.backfill, event.first_received, to_row(report)))


def _unpacked(item: Change | bytes) -> Change:
    if isinstance(item, Change):
        return item
    time, key, backfill, received, row = pickle.loads(item)
    return Change(time, key, only_solution(key, from_row(row), received), backfill)
