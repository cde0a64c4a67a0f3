"""Making frozen records by the million."""

from collections.abc import Callable, Sequence
from dataclasses import field, fields, make_dataclass
from typing import Any, TypeVar

T = TypeVar("T")


def quick_maker(kind: type[T], first: Sequence[str] = ()) -> Callable[..., T]:
    """Return a constructor for a frozen dataclass with slots, which takes the fields named `first` before the rest.

    The class's own takes five times as long, since it goes round the guard on each field. This one fills a twin that
    is not frozen, and then changes its class.
    """

    def freeze(record: Any) -> None:
        record.__class__ = kind

    declared = {one.name: one for one in fields(kind)}  # type: ignore[arg-type]
    twin = [(name, Any, field(default=declared[name].default)) for name in dict.fromkeys([*first, *declared])]
    return make_dataclass(kind.__name__, twin, namespace={"__post_init__": freeze}, slots=True, eq=False, repr=False)
