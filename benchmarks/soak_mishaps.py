"""All that goes wrong in the soak, one thing after another."""

import itertools
import random
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import NamedTuple

from benchmarks.soak_load import Stations
from benchmarks.soak_parts import Cable, Member, publish_one
from feeds.formats import MAX_MESSAGE_BYTES
from tests.support.command import quakeshade
from tests.support.mosquitto import Mosquitto
from tests.support.stores import publish


class Mishap(NamedTuple):
    name: str
    lasting: AbstractContextManager[object]
    cuts_off: Sequence[Member] = ()
    """No warning can reach these members meanwhile. At every other, each must still sound in time."""
    alarm: str = ""
    sounds_at: Sequence[Member] = ()
    """An alarm whose id starts with `alarm` must sound at these members."""
    killed: Member | None = None
    closes_page: bool = False


@contextmanager
def _between(begin: Callable[[], object], end: Callable[[], object] = lambda: None) -> Iterator[None]:
    begin()
    yield
    end()


def acknowledge(console: Member) -> None:
    assert quakeshade("alarms", "acknowledge", "--all", "--store", console.store).returncode == 0


def mishaps(
    agency: Mosquitto,
    broker: Mosquitto,
    inlet: Cable,
    stations: Stations,
    members: list[Member],
    early: Callable[[], bool],
) -> Iterator[Mishap]:
    """Quakeshade's own processes are killed only while it is `early`."""
    dice, (hub, *consoles) = random.Random(9), members

    def junk() -> None:
        rubbish = [b"{", b"<q:quakeml", b"[" * 100_000, b'{"quakeshade":1,"latitude":999}', dice.randbytes(5000)]
        publish(agency, rubbish)
        publish_one(agency, "quakes", bytes(MAX_MESSAGE_BYTES + 1))
        for kind in "reports", "hubs", "actions":
            publish(broker, rubbish, topic := f"out/v1/{kind}/junk")
            publish_one(broker, topic, bytes(6 << 20))

    def crash_broker() -> None:
        broker.send_signal(signal.SIGKILL)
        broker.stop()

    def behind(member: Member) -> list[Member]:
        return members if member is hub else [member]

    def kill(member: Member, name: str) -> Mishap:
        return Mishap(f"{name} killed", _between(member.kill, member.start), behind(member), killed=member)

    def cable(cable: Cable, state: str) -> Mishap:
        lasting = _between(partial(setattr, cable, "state", state), partial(setattr, cable, "state", "whole"))
        ends = (
            members
            if cable is inlet
            else consoles
            if cable is hub.cable
            else [one for one in consoles if one.cable is cable]
        )
        return Mishap(f"connection {state}", lasting, ends)

    for turn in itertools.count():
        one, other, headless = members[turn % 4], members[(turn + 2) % 4], consoles[1 + turn % 2]
        crammed = headless if turn % 2 else hub
        yield Mishap("store locked", one.locked_store(), alarm="fault:store", sounds_at=[one])
        yield Mishap("disk full", crammed.full_disk(), alarm="fault:store", sounds_at=[crammed])
        yield Mishap("stations shaken", _between(stations.shake), alarm="event:stations:", sounds_at=members)
        if early():
            yield kill(hub, "hub")
        yield Mishap("broker killed", _between(crash_broker, broker.start), consoles, "feed:in", consoles)
        yield Mishap("malformed and oversized messages", _between(junk))
        step = partial(one.step_clock, dice.choice([-3600, 3600]))
        yield Mishap("clock stepped", _between(step, partial(one.step_clock, 0)))
        yield Mishap("acknowledgement", _between(partial(acknowledge, headless)))
        if early():
            yield kill(headless, "console")
            waveforms, web = (_between(partial(hub.kill_child, name)) for name in ("waveforms.worker", "web.worker"))
            yield Mishap("waveform process killed", waveforms, alarm="fault:stations", sounds_at=[hub])
            yield Mishap("web process killed", web, alarm="fault:web", sounds_at=[hub], closes_page=True)
        yield cable(other.cable, "cut")
        yield Mishap("SeedLink cut", _between(stations.server.cut))
        yield cable(dice.choice([inlet, one.cable]), "stalled")
