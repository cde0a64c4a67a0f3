import asyncio
import math
import subprocess

import pytest

from feeds import publish
from feeds.errors import QuakeshadeError
from feeds.schedule import schedule
from feeds.transports.endpoint import Access
from tests.support.command import quakeshade
from tests.support.mosquitto import free_port
from tests.support.watching import numbered, until


def play(url, count, speed):
    return publish.Publisher(url, Access()).play(schedule(map(numbered, range(count))), speed)


@pytest.fixture
def catalog(tmp_path):
    path = tmp_path / "sequence.csv"
    path.write_text(
        "id,time,latitude,longitude,depth,mag\n"
        "later,2023-02-06T10:24:48Z,38.0,37.2,7,7.5\nfirst,2023-02-06T01:17:34Z,37.2,37.0,10,7.8\n"
    )
    return path


async def test_the_command_sends_one_message_a_report_in_order(mosquitto, watching, catalog, certificate):
    mosquitto.restart(certfile=certificate.file, keyfile=certificate.file)
    url = mosquitto.url("quakes", "mqtts")
    watcher = watching(url, ca_file=certificate.ca_file)
    await watcher.becomes("up")
    done = await asyncio.to_thread(
        quakeshade, "publish", catalog, "--to", url, "--speed", "max", "--ca-file", certificate.ca_file
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", f"quakeshade: {url}: published 2 reports\n")
    await watcher.has(2)
    assert [[(r.catalog, r.event_id) for r in delivery.reports] for delivery in watcher.deliveries] == [
        [("sequence.csv", "first")],
        [("sequence.csv", "later")],
    ]


@pytest.mark.parametrize(
    ("topic", "speed", "status", "cause"),
    [("a", "max", 1, "connection refused"), ("a/+", "max", 1, "not a valid topic"), ("a", "nan", 2, "above 0")],
)
def test_a_failure_is_one_line(catalog, topic, speed, status, cause):
    done = quakeshade("publish", catalog, "--to", f"mqtt://me:secret@127.0.0.1:{free_port()}/{topic}", "--speed", speed)
    [line] = done.stderr.splitlines()
    assert done.returncode == status and cause in line and "secret" not in line


async def test_nothing_is_sent_before_its_time(mosquitto):
    started = asyncio.get_running_loop().time()
    await play(mosquitto.url("quakes"), 6, speed=10)
    assert asyncio.get_running_loop().time() - started >= 0.49


async def test_the_broker_has_everything_even_across_its_restart(mosquitto, watching):
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    playing = asyncio.create_task(play(mosquitto.url("quakes"), 2000, speed=2000))
    await watcher.has(50)
    mosquitto.restart()
    await playing
    mosquitto.restart()
    await until(lambda: len(set(watcher.ids)) == 2000)
    assert list(dict.fromkeys(watcher.ids)) == [str(number) for number in range(2000)]


async def test_gives_up_on_a_broker_that_stays_away(mosquitto, watching, monkeypatch):
    monkeypatch.setattr(publish, "PATIENCE_S", 0.1)
    watcher = watching(mosquitto.url("quakes"))
    await watcher.becomes("up")
    playing = asyncio.create_task(play(mosquitto.url("quakes"), 2, speed=1e-6))
    await watcher.has(1)
    mosquitto.stop()
    with pytest.raises(QuakeshadeError, match="of 2 reports, connection refused"):
        await playing


async def test_a_message_that_the_broker_forbids_is_not_taken_for_sent(mosquitto, tmp_path):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "accounts", "console", "secret"], check=True)
    (tmp_path / "access").write_text("user console\ntopic read quakes/#\n")
    mosquitto.restart(password_file=tmp_path / "accounts", acl_file=tmp_path / "access")
    with pytest.raises(QuakeshadeError, match=r"after 0 of 3 reports, the broker refused a message \(Not authorized\)"):
        await play(mosquitto.url("quakes").replace("//", "//console:secret@"), 3, math.inf)
