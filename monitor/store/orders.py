"""The operators' merges, splits and pins that are in force."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from operator import attrgetter

from monitor.store.entry import Action
from monitor.store.record import RecordId

KINDS = ("merge", "split", "pin", "undo")
Relation = dict[RecordId, dict[RecordId, float]]


def named(action: Action, field: str = "records") -> list[RecordId]:
    return [(catalog, event_id, False) for catalog, event_id in action.details.get(field, ())]


def in_force(actions: Sequence[Action]) -> list[Action]:
    """List the orders that are not undone, the earliest first. Another console's can be logged after its undoing."""
    undos = [action.details for action in actions if action.kind == "undo"]
    numbers, ranks = ({undo.get(key) for undo in undos} for key in ("action", "undoes"))
    standing = (one for one in actions if one.kind != "undo" and one.number not in numbers and one.rank not in ranks)
    return sorted(standing, key=attrgetter("rank"))


class Orders:
    """Indexes the orders in force by their ranks, so that a later one overrules an earlier."""

    def __init__(self, actions: Sequence[Action] = ()) -> None:
        self.together: Relation = defaultdict(dict)
        self.apart: Relation = defaultdict(dict)
        self.pins: dict[RecordId, Action] = {}
        self.times = {action.rank: action.time for action in actions}
        self._subjects: dict[float, list[RecordId]] = {}
        for action in in_force(actions):
            records, others = named(action), named(action, "from")
            self._subjects[action.rank] = records + others
            if action.kind == "merge":
                _relate(self.together, combinations(records, 2), action.rank)
            elif action.kind == "split":
                _relate(self.apart, product(records, others), action.rank)
            else:
                self.pins[records[0]] = action

    @property
    def records(self) -> set[RecordId]:
        """Give the records that any order in force names."""
        return {record for records in self._subjects.values() for record in records}

    def differences(self, other: "Orders") -> Iterator[RecordId]:
        """Yield the records that are named in an order that only one of the two has."""
        for rank in self._subjects.keys() ^ other._subjects.keys():
            yield from self._subjects.get(rank) or other._subjects[rank]


def _relate(relation: Relation, pairs: Iterable[tuple[RecordId, RecordId]], rank: float) -> None:
    for one, other in pairs:
        relation[one][other] = relation[other][one] = rank
