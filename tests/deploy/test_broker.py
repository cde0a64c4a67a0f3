"""deploy/mosquitto/mosquitto.conf as it is, with the secrets that deploy/make-secrets makes. It needs port 8883."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from feeds.errors import QuakeshadeError
from feeds.formats.native import encode
from feeds.transports.broker import connect
from feeds.transports.endpoint import Access, read_endpoint
from monitor.alarms.records import Acknowledge
from monitor.config import read_config
from monitor.store.event import Change
from monitor.store.log import Log
from tests.support.alarms import just_now
from tests.support.command import wait_until
from tests.support.evidence import attach, held
from tests.support.forked import run_forked
from tests.support.mosquitto import Mosquitto
from tests.support.network import HubProcess, Network
from tests.support.stores import quake, saved

DEPLOY = Path(__file__).parents[2] / "deploy"
BROKER = "mqtts://127.0.0.1:8883"


class Deployed(Mosquitto):
    def start(self):
        self.run(self.folder / "mosquitto.conf")

    def access(self, account):
        secrets = self.folder.parent / "secrets"
        return Access(account, None, account and secrets / f"{account}.password", secrets / "ca.pem")


@pytest.fixture(scope="module")
def broker():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(DEPLOY, name, dirs_exist_ok=True, ignore=shutil.ignore_patterns("secrets")))
        subprocess.run([folder / "make-secrets", "127.0.0.1"], check=True, capture_output=True)
        (folder / "mosquitto" / "data").mkdir()
        if os.getuid() == 0:  # Mosquitto then gives up being root.
            subprocess.run(["chown", "-R", "mosquitto", folder], check=True)
        broker = Deployed(folder / "mosquitto")
        broker.start()
        yield broker
        broker.stop()


async def send(access, topic, url=BROKER):
    async with connect(read_endpoint(url, access)) as connection:
        await connection.send(topic, [encode(quake("a:forged"))])


async def test_nobody_gets_in_without_a_password_or_without_tls(broker):
    wrong = Access("hub", None, broker.access("console").password_file, broker.access("hub").ca_file)
    for access in broker.access(None), wrong:
        with pytest.raises(QuakeshadeError, match="refused us"):
            await send(access, "quakeshade/v1/reports/x")
    with pytest.raises(QuakeshadeError, match="mqtts://"):
        await send(Access(), "quakeshade/v1/reports/x", "mqtt://127.0.0.1:8883")


@pytest.mark.parametrize(
    ("account", "topic"),
    [
        *(("console", f"quakeshade{below}") for below in ("", "/v1/reports/x", "/v1/hubs/x", "/v1/alarms/event")),
        *(
            ("console", topic)
            for topic in ("incoming/x", "quakeshade/v1/actions", "quakeshade/v1/actions/x/v1/reports")
        ),
        ("listener", "quakeshade/v1/actions/x"),
        ("network", "quakeshade/v1/reports/x"),
    ],
)
async def test_an_account_cannot_publish_outside_its_part(broker, account, topic):
    with pytest.raises(QuakeshadeError, match=r"refused a message \(Not authorized"):
        await send(broker.access(account), topic)


def test_the_shipped_hub_and_console_work_through_it_and_a_long_queue_outlives_a_restart(broker, tmp_path, stack):
    folder = broker.folder.parent

    def publish(account, topic, *reports):
        access, url = broker.access(account), f"{BROKER.replace('//', f'//{account}@')}/{topic}"
        secrets = "--password-file", access.password_file, "--ca-file", access.ca_file
        done = run_forked("publish", saved(tmp_path / "x.jsonl", *reports), "--to", url, "--speed", "max", *secrets)
        assert done.returncode == 0, done.stderr

    # The files as shipped, but for the broker's address and the outside feeds.
    for name in "hub.toml", "console.toml":
        (folder / name).write_text((DEPLOY / name).read_text().replace("mqtts://broker", BROKER))
    ours = f'source = "{BROKER}/incoming"\nname = "agency"\nusername = "hub"\n'
    ours += 'password_file = "secrets/hub.password"\nca_file = "secrets/ca.pem"'
    text = (folder / "hub.toml").read_text().replace('source = "usgs"', ours).replace('source = "emsc"', ours)
    (folder / "hub.toml").write_text(text)
    assert all(feed.source.startswith(BROKER) for feed in read_config(folder / "hub.toml").feed)
    [feed] = read_config(folder / "console.toml").feed

    def start_hub():
        hub = HubProcess(tmp_path, "hub", "--config", folder / "hub.toml", "--store", tmp_path / "hub.sqlite")
        stack.callback(hub.stop)
        hub.says("agency: connected")
        return hub

    hub, network = start_hub(), Network(tmp_path, broker, stack)
    one, other = (network.console(name, feed=dict(feed)).sees_hubs("main") for name in ("one", "other"))
    publish("console", "quakeshade/v1/actions/x", quake("a:forged", just_now(), magnitude=8.0))
    publish("network", "incoming", quake("a:real", just_now(), 60, magnitude=7.0))
    one.until(lambda: one.sounded)
    one.process.send(Acknowledge("event:a:real", "ann"))
    other.until(lambda: [alarm.acknowledged_by for alarm in other.alarms.values()] == ["ann"])
    assert one.sounded == other.sounded == ["event:a:real"], "a report on the one topic a console can write is none"

    one.process.send(attach(one.seen(Change)[-1].event.preferred, "survey"))
    other.until(lambda: held(other.seen(Change)[-1].event) == [("survey", 6)])

    hub.stop()
    publish("network", "incoming", *(quake(f"net:e{n}", 60 * n, 900) for n in range(3000)))
    broker.restart()
    start_hub()
    with Log(one.store) as log:
        wait_until(lambda: log.last_seq >= 3001, "every report")
        assert {entry.report.event_id for entry in log.entries()} == {"real", *(f"e{n}" for n in range(3000))}


def test_secrets_are_private_and_never_overwritten(broker):
    folder = broker.folder.parent
    before = (folder / "secrets" / "ca.pem").read_bytes()
    again = subprocess.run([folder / "make-secrets"], capture_output=True, text=True)
    assert (again.returncode, "already" in again.stderr) == (1, True)
    assert (folder / "secrets" / "ca.pem").read_bytes() == before
    assert {path.name for path in folder.glob("**/secrets/*") if path.stat().st_mode & 0o077} == {"ca.pem"}
