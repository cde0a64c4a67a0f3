"""A harness for the state machine, and receivers for its outputs. No test reaches a real loudspeaker."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from monitor.alarms.records import AlarmChange
from monitor.alarms.wire import from_fields, to_fields
from monitor.config import Config
from monitor.store.entry import Entry
from monitor.store.event import Change
from monitor.store.events import Events
from tests.support.stores import T0

SITES = {"places": [{"name": "Plant", "longitude": 100, "latitude": 30}]}
"""The one site is where `quake` puts its epicentre."""


@pytest.fixture(autouse=True)
def no_sound_device(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.getbasetemp()
    (folder / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(folder / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder / 'no-server'}")


@pytest.fixture
def webhook():
    """Answer with each of `.statuses` in turn and then 204, once `.open` is set. `.posts` has all that came."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(
                (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            server.open.wait()
            self.send_response(server.statuses.pop(0) if server.statuses else 204)
            self.send_header("Location", "/moved")
            self.send_header("Retry-After", server.retry_after)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.statuses, server.open, server.retry_after = [], [], threading.Event(), "0"
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.open.set()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
def published(mosquitto):
    """Collect the topic and JSON of each message below `out`, as a lasting subscriber gets them."""
    messages, subscribed = [], threading.Event()
    client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, message: messages.append((message.topic, json.loads(message.payload)))
    client.reconnect_delay_set(1, 1)
    client.connect("127.0.0.1", mosquitto.port)
    client.subscribe("out/#", qos=1)
    client.loop_start()
    assert subscribed.wait(90)
    yield messages
    client.disconnect()
    client.loop_stop()


def just_now():
    """Return the present time in seconds after T0."""
    return time.time() - T0


def steps(changes):
    """Give each change as a word, with a ! if it sounds."""
    return [one.what + "!" * (isinstance(one, AlarmChange) and one.sounds) for one in changes]


def through_the_store(step):
    """Give a step as the log gives it back."""
    return from_fields(json.loads(json.dumps(to_fields(step, logged=True))))


class AlarmHarness:
    """Passes reports through the store's own association to a state machine. Times are seconds after T0."""

    def __init__(self, **tables):
        from monitor.alarms.machine import Machine

        self.config = Config(**{"sites": SITES, **tables})
        self.machine = Machine(self.config, self.config.sites.read())
        self.events, self.history, self.now, self._seq = Events(), [], T0, 0

    @property
    def alarms(self):
        return list(self.machine.ledger.alarms.values())

    def add_report(self, report, at=None, backfill=False):
        """Add a report. By default it comes five seconds after its origin, or a second after whatever came last."""
        self.wait(max(self.now + 1, (report.origin_time or 0) + 5) - T0 if at is None else at)
        self._seq += 1
        return self.apply(self.events.add([Entry(self._seq, self.now, "live", report, self._seq)]), backfill)

    def apply(self, difference, backfill=False):
        changes = [Change(self.now, key, event, backfill) for key, event in difference]
        return self.record([one for change in changes for one in self.machine.apply_update(change, self.now)])

    def apply_command(self, command):
        return self.record(self.machine.apply_command(command, self.now))

    def wait(self, until):
        self.now = T0 + until
        return self.record(self.machine.run_to(self.now))

    def record(self, changes):
        self.history += changes
        return steps(changes)
