"""A real `quakeshade serve`, seen only from outside: its webhook, its /health and its store."""

import contextlib
import json
import os
import resource
import sqlite3
import subprocess
import urllib.error
import urllib.request
from collections import Counter

from monitor.store.log import Log
from tests.promise.parts.patience import eventually
from tests.promise.parts.sites import SITES, revised
from tests.support.command import QUAKESHADE
from tests.support.forked import ForkedCommand
from tests.support.mosquitto import free_port
from tests.support.stores import events_in

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + "}"
    return f"[{', '.join(map(_toml, value))}]" if isinstance(value, list) else json.dumps(value)


class Serve:
    def __init__(self, folder, feeds, hook, outputs=(), hub=None, sites=SITES, environment=None, **alarms):
        self.folder, self.hook = folder, hook
        self.store, self.config, self.log = folder / "store.sqlite", folder / "config.toml", folder / "serve.log"
        self.process, self._port = None, None
        self._feeds = [feed["name"] for feed in feeds]
        self._environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self._environment |= {f"XDG_{kind}_HOME": str(folder) for kind in ("DATA", "STATE", "CONFIG", "CACHE")}
        self._environment |= environment or {}
        outputs = [{"url": url} for url in (hook.url, *outputs)]
        tables = {
            "store": {"path": str(self.store)},
            "sites": {"places": [vars(site) for site in sites]},
            "feed": list(feeds),
            "alarms": {"sound": False, "feed_grace_s": 600, "output": outputs} | alarms,
            "hub": hub or {},
        }
        self.config.write_text("".join(f"{name} = {_toml(table)}\n" for name, table in tables.items()))

    def start(self, cold=False):
        """A `cold` one has yet to load its libraries, as after a reboot."""
        self._port = free_port()
        arguments = ["serve", "--config", self.config, "--metrics", str(self._port)]
        if cold:
            with self.log.open("a") as file:
                self.process = subprocess.Popen([*QUAKESHADE, *arguments], stderr=file, env=self._environment)
        else:
            self.process = ForkedCommand(arguments, self.log, self._environment)
        return self

    def up(self, *feeds):
        """Wait for these feeds, or else for all."""
        lines = [f'quakeshade_feed_up{{feed="{name}"}} 1.0' for name in feeds or self._feeds]

        def are_up():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(OSError):
                metrics = self._get("metrics")[1]
                return all(line in metrics for line in lines)

        eventually(are_up, "the feeds to be up")
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def troubles(self):
        """Return what /health lists, which is nothing exactly when it answers 200."""
        status, text = self._get("health")
        troubles = json.loads(text)["troubles"]
        assert status == (503 if troubles else 200)
        return troubles

    def _get(self, path):
        try:
            with _direct.open(f"http://127.0.0.1:{self._port}/{path}", timeout=60) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as reply:
            with reply:
                return reply.code, reply.read().decode()

    def stored(self, site):
        """Count how often each report near the site is in the store."""
        with Log(self.store) as log:
            reports = (entry.report for entry in log.entries())
            return Counter(one for one in reports if site.is_near(one.longitude, one.latitude))

    def stores(self, *reports):
        """Wait for these to be committed."""

        def has_all():
            with Log(self.store) as log:
                found = log.entries_at(log.seqs_named({one.event_id for one in reports}))
            return set(reports) <= {entry.report for entry in found}

        eventually(has_all, "the reports to be stored")

    def listed(self, site):
        """Give the magnitudes that the list of events shows near the site."""
        with Log(self.store) as log:
            shown = [event.preferred for event in events_in(log)]
        return sorted(one.magnitude for one in shown if site.is_near(one.longitude, one.latitude) and not one.cancelled)

    def settle(self, send, site):
        """Return once all that was sent before has been judged and stored, and its steps have been taken.

        A warning goes the same way, to a site that is free. Its revision is silent, and so overtakes nothing.
        """
        send(marker := site.warning("marker"))
        self.hook.gets_sound(site)
        self.stores(marker)
        send(revised(marker, magnitude=7.4))
        self.hook.gets(lambda step: step.is_at(site) and step.alarm["magnitude"] == 7.4, "the marker's revision")

    @contextlib.contextmanager
    def locked_store(self):
        """Another program is in the middle of a write."""
        with contextlib.closing(sqlite3.connect(self.store, timeout=60, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield

    @contextlib.contextmanager
    def full_disk(self):
        """The process can write to no file, not even its own log."""
        process = self.process
        roomy = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))
        try:
            yield
        finally:
            if process.poll() is None:
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, roomy)
