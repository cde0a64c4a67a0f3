"""A real hub, killed with SIGKILL again and again while reports and warnings are on their way through it.

    python -m benchmarks.kills [--kills 1000] [--seed 1]

One kill in four comes while the hub starts. A console follows it through the broker, and each has a webhook. Every hub
is forked from a process that has already imported the libraries. After 25 kills all is counted, and the next
25 get new stores, so that a start does not have thousands of open alarms to restore. The status is 1 if either store
has lost or doubled a report, or if a warning, its escalation or its cancellation did not sound under exactly one id.
"""

import argparse
import logging
import multiprocessing
import os
import random
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import kills_parent
from feeds.report import Report
from monitor.store.log import Log
from tests.promise.parts.patience import eventually
from tests.promise.parts.rig import Rig
from tests.promise.parts.serving import Serve
from tests.promise.parts.sites import SITES, Site, revised

KILLS_A_STORE = 25
WHILE_STARTING = 0.25
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([kills_parent.__name__])


class Forked:
    """A `serve` whose start costs no imports."""

    def __init__(self, serve: Serve) -> None:
        self.serve = serve
        serve.log.touch()
        self._logged = serve.log.stat().st_size
        self._process = _FORKS.Process(target=kills_parent.serve, args=(serve.config, serve.log), daemon=True)
        self._process.start()

    def __enter__(self) -> "Forked":
        return self

    def __exit__(self, *_: object) -> None:
        died = self._process.exitcode is not None
        self._process.kill()
        self._process.join()
        self._process.close()
        assert not died, f"it had ended by itself: {self.serve.log.read_text()[-2000:]}"

    def wait_for_feed(self) -> None:
        while b": connected" not in self.serve.log.read_bytes()[self._logged :] and self._process.is_alive():
            time.sleep(0.01)


class Series:
    """One hub's store, and all that is sent to it."""

    def __init__(self, rig: Rig, dice: random.Random, counts: Counter[str]) -> None:
        self._rig, self._dice, self._counts = rig, dice, counts
        self._topic, self._swarm = rig.topic(), rig.site()
        sites = SITES[: 4 * KILLS_A_STORE + 2]
        self._hub = rig.hub(self._topic.broker, self._topic, sites=sites)
        self._console = rig.console(self._topic.broker, sites=sites)
        self._sent: list[Report] = []
        self._latest: dict[Site, Report] = {}

    def _warning(self) -> Report:
        """Warn a new site, escalate a warning, or cancel one that has sounded at both webhooks."""
        dice, latest = self._dice, self._latest
        site = dice.choice([*latest][-4:]) if latest and dice.random() < 0.5 else None
        if site and latest[site].magnitude == 5:
            latest[site] = revised(latest[site], magnitude=7.5)
        elif site and not latest[site].cancelled and not any(self._owed(one, site) for one in self._both):
            latest[site] = revised(latest[site], cancelled=True)
        else:
            site = self._rig.site()
            latest[site] = site.warning(magnitude=dice.choice([5.0, 7.5]))
        return latest[site]

    def _send(self) -> None:
        numbers = range(len(self._sent), len(self._sent) + self._dice.randint(0, 12))
        batch = [self._swarm.entry("small", number, 600 - number / 2, magnitude=1.0) for number in numbers]
        batch.insert(self._dice.randint(0, len(batch)), self._warning())
        self._sent += batch
        self._topic.send(*batch)

    @property
    def _both(self) -> tuple[Serve, Serve]:
        return self._hub, self._console

    def _sounds(self, serve: Serve, site: Site) -> dict[str, set[str]]:
        """Give the ids under which each priority, and the cancellation, has sounded."""
        sounds: dict[str, set[str]] = {}
        for step in (one for one in serve.hook.at(site) if one.sounds):
            sounds.setdefault(step.what if step.what == "cancelled" else step.alarm["priority"], set()).add(
                step.body["id"]
            )
        return sounds

    def _owed(self, serve: Serve, site: Site) -> bool:
        last = self._latest[site]
        due = "cancelled" if last.cancelled else "high" if last.magnitude == 5 else "critical"
        return due not in self._sounds(serve, site)

    def run(self, kills: int) -> Iterator[str]:
        """Kill the hub so many times, let it catch up, and yield each failure."""
        dice, starting_s = self._dice, 0.0
        with Forked(self._console):
            for kill in range(kills):
                with Forked(self._hub) as hub:
                    began = time.monotonic()
                    # A broker keeps nothing for a hub that has never subscribed.
                    if kill:
                        self._send()
                    if kill and dice.random() < WHILE_STARTING:
                        self._counts["kills while the hub was starting"] += 1
                        time.sleep(dice.uniform(0, starting_s))
                    else:
                        hub.wait_for_feed()
                        starting_s = time.monotonic() - began
                        # The pauses follow the machine's speed, so that kills fall at every stage on any machine.
                        for _ in range(dice.randint(1, 3)):
                            self._send()
                            time.sleep(starting_s * 10 ** dice.uniform(-2, -0.2))
                self._counts["kills"] += 1
                self._counts["kills with a warning yet to sound"] += any(
                    self._owed(self._hub, at) for at in self._latest
                )
            with Forked(self._hub), suppress(AssertionError):
                self._sent += [marker := self._rig.site().warning("marker")]
                self._topic.send(marker)
                eventually(self._has_caught_up, "the last reports and alarms")
                time.sleep(0.5)  # A sound or a report too many may still be on its way.
        self._counts["reports"] += len(self._sent)
        self._counts["warnings, escalations and cancellations"] += sum(one.warning for one in self._sent)
        for name, serve in zip(("hub", "console"), self._both, strict=True):
            yield from (f"the {name} {failure}" for failure in self._judge(name, serve))

    def _has_caught_up(self) -> bool:
        time.sleep(0.2)
        owed = (self._owed(serve, site) for serve in self._both for site in self._latest)
        return not any(owed) and all(_stored(serve) >= Counter(self._sent) for serve in self._both)

    def _judge(self, name: str, serve: Serve) -> Iterator[str]:
        sent, stored = Counter(self._sent), _stored(serve)
        if stored != sent:
            yield f"lost {(sent - stored).total()} reports and doubled {(stored - sent).total()}"
        with closing(sqlite3.connect(serve.store)) as store:
            if (verdict := store.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                yield f"has a damaged store: {verdict}"
        for site in self._latest:
            if self._owed(serve, site):
                yield f"missed an alarm at {site.name}: {serve.hook.at(site)}"
            elif any(len(ids) > 1 for ids in self._sounds(serve, site).values()):
                yield f"sounded twice at {site.name}: {serve.hook.at(site)}"
            elif [one["state"] == "cancelled" for one in serve.hook.alarms(site)] != [self._latest[site].cancelled]:
                yield f"left the wrong state at {site.name}: {serve.hook.at(site)}"
        ids = [step.body["id"] for step in serve.hook.taken if step.sounds]
        self._counts[f"sounding steps that the {name} repeated under the same id"] += len(ids) - len(set(ids))
        if "Traceback" in serve.log.read_text():
            yield "logged a traceback"


def _stored(serve: Serve) -> Counter[Report]:
    with Log(serve.store) as log:
        return Counter(entry.report for entry in log.entries())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    dice, counts, failures, began = random.Random(given.seed), Counter[str](), list[str](), time.monotonic()
    logging.getLogger("paho").setLevel(logging.CRITICAL)
    os.environ |= {"no_proxy": "127.0.0.1", "OPENBLAS_NUM_THREADS": "1"}
    while (left := given.kills - counts["kills"]) > 0:
        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
            failures += Series(rig, dice, counts).run(min(left, KILLS_A_STORE))
        print(f"{counts['kills']:,} kills, {len(failures)} failures", file=sys.stderr)
    for name, count in counts.items():
        print(f"{count:9,}  {name}")
    print(f"It took {time.monotonic() - began:.0f} s.")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
