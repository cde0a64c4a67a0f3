import gc
import random
import tracemalloc

import pytest

from feeds.transports.link import Message, _read

SIZE = 2 << 20


@pytest.mark.parametrize(
    "start", [b"\0", b"[" * 300, b"{", b"<q:a", b"a,b\n", random.Random(1).randbytes(500)], ids=range(6)
)
def test_an_unreadable_message_is_freed_without_a_search_for_cycles(start):
    _read("feed", "feed", Message(start * 2))
    gc.disable()
    tracemalloc.start()
    try:
        assert _read("feed", "feed", Message(start.ljust(SIZE))).unreadable
        assert tracemalloc.get_traced_memory()[0] < SIZE
    finally:
        tracemalloc.stop()
        gc.enable()
