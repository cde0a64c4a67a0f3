"""/health and /metrics, for whatever watches the watch. They answer from a thread, even if the event loop hangs."""

import json
import math
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import ThreadingHTTPServer
from time import monotonic

from prometheus_client import CollectorRegistry, Counter, Gauge, MetricsHandler, ProcessCollector

from feeds.delivery import Health
from feeds.errors import QuakeshadeError
from monitor.alarms.records import PRIORITIES, Alarm, AlarmChange, is_notice
from monitor.ingest.messages import Notice, Update
from monitor.store.event import Change

STUCK_S = 30.0


class Metrics:
    """Follows a watch's updates, and keeps its Prometheus metrics and the troubles that /health lists."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        gauge = partial(Gauge, namespace="quakeshade", registry=self.registry)
        counter = partial(Counter, namespace="quakeshade", registry=self.registry)
        self._up = gauge("feed_up", "1 while the feed is up.", ["feed"])
        self._heartbeat = gauge("feed_last_heartbeat_timestamp_seconds", "When the far end last answered.", ["feed"])
        self._report = gauge("feed_last_report_timestamp_seconds", "When the last valid report came.", ["feed"])
        self._latency = gauge("feed_latency_seconds", "From issue to arrival, of the last live report.", ["feed"])
        self._rejects = counter("feed_rejects", "Records that could not be read.", ["feed"])
        self._changes = counter("event_changes", "New and revised events, less backfill.")
        self._sounded = counter("alarms_sounded", "Times that an alarm has sounded.", ["priority"])
        self._waiting = gauge("alarms_unacknowledged", "Open alarms that nobody has acknowledged.", ["priority"])
        self._output = gauge("output_up", "0 while an output fails. It appears with its first failure.", ["output"])
        gauge("healthy", "1 while /health answers 200.").set_function(lambda: not self.troubles())
        self._healths: dict[str, Health] = {}
        self._alarms: dict[str, Alarm] = {}
        self._notices: dict[str, str] = {}
        self._last_beat = monotonic()
        for priority in PRIORITIES:
            self._sounded.labels(priority)
            self._waiting.labels(priority)

    def beat(self) -> None:
        self._last_beat = monotonic()

    def on_update(self, update: Update) -> None:
        if isinstance(update, Change):
            self._changes.inc(not update.backfill)
        elif isinstance(update, Health):
            self._on_feed(update)
        elif isinstance(update, AlarmChange):
            self._on_alarm(update)
        elif isinstance(update, Notice):
            self._notices[update.subject] = update.text
            self._output.labels(update.subject).set(not update.text)

    def troubles(self) -> list[str]:
        """List what is wrong with the watch. A missing loudspeaker is not, since a hub in a rack has none."""
        feeds, alarms, notices = (self._healths.copy(), self._alarms.copy(), self._notices.copy())
        return [
            *["it is still starting"] * (not feeds),
            *["the event loop is stuck"] * (monotonic() - self._last_beat > STUCK_S),
            *(f"{one.feed}: {one.fault or one.state}" for one in feeds.values() if one.state != "up"),
            *(one.text for one in alarms.values() if one.kind == "fault" and not is_notice(one)),
            *(f"{subject}: {text}" for subject, text in notices.items() if text and subject != "sound"),
        ]

    def _on_feed(self, health: Health) -> None:
        before = self._healths.get(health.feed)
        self._healths[health.feed] = health
        self._up.labels(health.feed).set(health.state == "up")
        self._rejects.labels(health.feed).inc(max(0, health.rejects - (before.rejects if before else 0)))
        times = health.last_heartbeat, health.last_report, health.latency_s
        for gauge, value in zip((self._heartbeat, self._report, self._latency), times, strict=True):
            gauge.labels(health.feed).set(math.nan if value is None else value)

    def _on_alarm(self, change: AlarmChange) -> None:
        alarm = change.alarm
        if (before := self._alarms.pop(alarm.id, None)) and before.unacknowledged:
            self._waiting.labels(before.priority).dec()
        if alarm.state != "cleared":
            self._alarms[alarm.id] = alarm
        self._waiting.labels(alarm.priority).inc(alarm.unacknowledged)
        self._sounded.labels(alarm.priority).inc(change.sounds)


@contextmanager
def serve_metrics(metrics: Metrics, host: str, port: int) -> Iterator[None]:
    """Answer at this address from a thread, for as long as this is entered."""

    class Handler(MetricsHandler):
        registry, timeout = metrics.registry, 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0].rstrip("/")
            if path == "/metrics":
                return super().do_GET()
            if path != "/health":
                return self.send_error(404, "Ask for /health or /metrics")
            troubles = metrics.troubles()
            self.send_response(503 if troubles else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"ok": not troubles, "troubles": troubles}).encode())

        def handle(self) -> None:
            with suppress(OSError):
                super().handle()

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = sys.platform != "win32"  # There it would let us take a port that is in use.

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise QuakeshadeError(f"{host}:{port}: {error.strerror}; give --metrics another address") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
