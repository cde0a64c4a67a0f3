"""Which updates share a message on their way to the display."""

from dataclasses import replace
from queue import SimpleQueue
from types import SimpleNamespace

from monitor.ingest import process
from monitor.ingest.messages import CaughtUp
from monitor.ingest.pickling import unpack
from monitor.store.event import Change
from monitor.store.preference import only_solution
from tests.support.stores import quake


def test_a_new_warning_goes_with_what_follows_it_and_a_revision_goes_at_once(monkeypatch):
    monkeypatch.setattr(process, "time", SimpleNamespace(monotonic=lambda: 0))
    small = Change(1, 0, only_solution(0, quake("net:a"), 1))
    new = Change(2, 1, only_solution(1, quake("eew:a", warning=True), 2))
    revised, outbox, sent = replace(new, time=3), SimpleQueue(), []
    for item in [small], [new], [CaughtUp()], [small], [revised], [small], None:
        outbox.put(item)
    process._forward(outbox, SimpleNamespace(send_bytes=lambda message: sent.append(unpack(message[1:]))))
    assert sent == [[small, new, CaughtUp()], [small, revised], [small]]
