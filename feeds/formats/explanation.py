"""Readers say here how they read a file, for --explain. When nobody has asked, what they say is dropped."""

from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar, copy_context
from typing import TypeVar

_Item = TypeVar("_Item")
_MAX_FACTS = 2000
_MAX_OF_A_KIND = 20


class Explanation:
    """An explanation gathers the facts of one file's reading, and the rows that gave no record."""

    def __init__(self) -> None:
        self._facts: dict[tuple[str, str], None] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first_lines: dict[tuple[str, str], list[int]] = {}
        self._kinds: Counter[str] = Counter()

    def tell(self, topic: str, text: str) -> None:
        if len(self._facts) < _MAX_FACTS:
            self._facts[topic, text] = None

    def count(self, topic: str, reason: str, line: int | None) -> None:
        if (key := (topic, reason)) not in self._counts:
            self._kinds[topic] += 1
            if self._kinds[topic] > _MAX_OF_A_KIND:
                key = (topic, "other causes")
        self._counts[key] += 1
        if line and len(lines := self._first_lines.setdefault(key, [])) < 5:
            lines.append(line)

    def listening_to(self, items: Iterator[_Item]) -> Iterator[_Item]:
        """Yield the items, and gather what is told while each is made, but not while the caller has it."""
        context = copy_context()
        context.run(_listener.set, self)
        while True:
            try:
                yield context.run(next, items)
            except StopIteration:
                return

    def lines(self) -> Iterator[str]:
        facts = list(self._facts)
        for (topic, reason), count in self._counts.items():
            lines = self._first_lines.get((topic, reason), [])
            where = f" (line {', '.join(map(str, lines))}{', ...' * (count > len(lines))})" if lines else ""
            facts.append((topic, f"{count:,}{where}: {reason}"))
        return (f"  {topic:<12}{text}" for topic, text in facts)


_listener: ContextVar[Explanation | None] = ContextVar("explanation", default=None)


def is_wanted() -> bool:
    return _listener.get() is not None


def tell(topic: str, text: str) -> None:
    """Give one fact, such as the format. A fact that was given before is dropped."""
    if listener := _listener.get():
        listener.tell(topic, text)


def pass_over(reason: str, line: int | None) -> None:
    """Account for a row that is no record and no error, such as a repeated header."""
    if listener := _listener.get():
        listener.count("passed over", reason, line)
