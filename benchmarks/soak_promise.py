"""The promise of docs/alarms.md, checked all through the soak with critical warnings at far sites."""

import itertools
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from benchmarks.soak_load import Readers
from benchmarks.soak_parts import Member, publish_one
from feeds.formats.native import encode
from feeds.report import Report
from tests.promise.parts.senders import Topic
from tests.promise.parts.sites import Site, revised
from tests.support.notifications import NtfyServer

EACH_S, STANDING = 5.0, 24
"""A warning is cancelled once so many more have been sent, so that the load is the same all through."""
PROMISE_S, PHONES_S = 1.0, 10.0
"""A step has this long to reach a webhook. A notification is late after the second, and the page is given as long."""

Arrivals = dict[str, list[tuple[float, str]]]
"""For each warning's identifier, it gives when the warning came to an output and under which id, each time."""


class Output(NamedTuple):
    name: str
    member: Member
    limit_s: float
    arrivals: Callable[[], Arrivals]


class Outage(NamedTuple):
    """From `start` until the mishap was over and a new warning got through, none could be expected at these outputs."""

    outputs: list[Output]
    start: float
    end: float
    killed: Member | None


def _at_webhook(member: Member) -> Arrivals:
    arrivals: Arrivals = {}
    for step in member.hook.taken:
        if step.sounds and step.what != "cancelled" and step.alarm["priority"] == "critical":
            arrivals.setdefault(step.alarm["id"].removeprefix("event:eew:"), []).append((step.arrived, step.body["id"]))
    return arrivals


def _at_ntfy(server: NtfyServer) -> Arrivals:
    arrivals: Arrivals = {}
    for message in server.messages("phones"):
        if not message.title.startswith("Cancelled"):
            arrivals.setdefault(message.title.split()[-1], []).append((message.arrived, message.title))
    return arrivals


def outputs_of(members: list[Member], ntfy: NtfyServer, readers: Readers) -> list[Output]:
    def on_page() -> Arrivals:
        return {name: [(moment, name)] for name, moment in readers.shown.copy().items()}

    return [
        *(Output(f"{one.name}'s webhook", one, PROMISE_S, partial(_at_webhook, one)) for one in members),
        Output("notification", members[0], PHONES_S, partial(_at_ntfy, ntfy)),
        Output("page", members[0], PHONES_S, on_page),
    ]


class Warnings:
    """Sends the warnings, and holds what each output got against them. Times are by `time.perf_counter`."""

    def __init__(self, agency: Topic, sites: Sequence[Site], outputs: list[Output]) -> None:
        self._agency, self._sites, self.outputs = agency, sites, outputs
        self.sent: dict[Report, float] = {}
        self._taken: dict[Report, float] = {}
        """A limit runs from when the agency's broker has taken a warning, since no watch can know of it before."""
        self.cancellations: list[Report] = []
        self.outages: list[Outage] = []
        self.mishaps: list[tuple[float, str]] = []
        """This says when each mishap began."""

    def run(self, stop: threading.Event) -> None:
        """The pace is uneven, so as not to fall in step with any timer."""
        dice = random.Random(3)
        for number, site in enumerate(itertools.cycle(self._sites)):
            if stop.wait(EACH_S * dice.uniform(0.5, 1.5)):
                return
            name = f"warning{number}"
            warning = site.warning(event_id=name, place=name, updated_time=round(time.time(), 3))
            self.sent[warning], self._taken[warning] = publish_one(self._agency.broker, "quakes", encode(warning))
            if number >= STANDING:
                self.cancellations.append(revised([*self.sent][number - STANDING], cancelled=True))
                self._agency.send(self.cancellations[-1])

    def get_through(self, outputs: list[Output], since: float) -> bool:
        """Tell whether a warning that was sent since then has come to all of these."""
        names = {warning.event_id for warning, sent in self.sent.copy().items() if sent > since}
        return bool(names.intersection(*(output.arrivals() for output in outputs)))

    def _circumstances(self, sent: float, came: float) -> str:
        """Name the mishap during or after which a warning was sent, and any that began while it was on its way."""
        before = [f"sent {sent - start:.1f} s after {name!r} began" for start, name in self.mishaps if start <= sent]
        later = [f"{name!r} began {start - sent:.1f} s later" for start, name in self.mishaps if sent < start < came]
        return "; ".join(before[-1:] + later)

    def judge(self) -> Iterator[str]:
        """Print the delays, and yield each warning that was missed, late or doubled."""
        slowest_ms = 1000 * max(self._taken[warning] - sent for warning, sent in self.sent.items())
        print(f"\n{len(self.sent)} warnings were injected. The agency's broker took at most {slowest_ms:.0f} ms.")
        for output in self.outputs:
            arrivals, delays, repeats = output.arrivals(), [], 0
            outages = [one for one in self.outages if output in one.outputs]
            for warning, sent in self.sent.items():
                name = f"{output.name}: {warning.event_id}"
                if not (found := arrivals.get(warning.event_id)):
                    yield f"{name} never came ({self._circumstances(sent, sent + output.limit_s)})"
                    continue
                own = [one for one in outages if one.start - output.limit_s <= sent <= one.end]
                delays += [found[0][0] - sent] * (not own)
                if (late_s := found[0][0] - max([self._taken[warning], *(one.end for one in own)])) > output.limit_s:
                    yield f"{name} came after {late_s:.2f} s ({self._circumstances(sent, found[0][0])})"
                # A process that is killed between sending a step and logging that sends it again, under the same id.
                kills = sum(
                    one.killed is output.member and found[0][0] < one.end < found[-1][0] + 60 for one in outages
                )
                repeats += len(found) - 1
                if len(found) > 1 + kills or len({identifier for _, identifier in found}) > 1:
                    yield f"{name} came {len(found)} times ({self._circumstances(sent, found[-1][0])})"
            if len(delays) < len(self.sent) / 4:
                yield f"{output.name}: only {len(delays)} warnings could be timed"
            else:
                figures = f"median {1000 * statistics.median(delays):.0f} ms, longest {1000 * max(delays):.0f} ms"
                print(f"  {output.name:18} {len(delays)} with the way open: {figures}; {repeats} repeated after a kill")
