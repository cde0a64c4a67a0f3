import random
import signal
import subprocess
import time
from collections import Counter

import pytest

from tests.support.command import QUAKESHADE, wait_until
from tests.support.forked import ForkedCommand
from tests.support.stores import events_in, publish, quake


@pytest.fixture
def serve(store_path, mosquitto, tmp_path):
    """Starts `serve` and returns once it has subscribed."""
    started = []

    def start(cold=False):
        errors = tmp_path / f"serve{len(started)}.log"
        arguments = ["serve", "--feed", mosquitto.url("quakes"), "--store", store_path]
        with errors.open("w") as file:
            process = (
                subprocess.Popen([*QUAKESHADE, *arguments], stderr=file) if cold else ForkedCommand(arguments, errors)
            )
        started.append(process)
        wait_until(lambda: ": connected" in errors.read_text() or process.poll() is not None, "serve to connect")
        assert process.poll() is None, errors.read_text()
        process.errors = errors
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_twenty_kills_and_a_broker_restart_lose_and_double_nothing(serve, log, mosquitto):
    dice = random.Random(4)
    reports = [quake(f"net:e{number}", number) for number in range(10_000)]
    process, cut_short = serve(), 0
    for turn in range(20):
        # Some come while it runs, the last of them just before the kill, and the rest while it is dead.
        start, sent, end = 500 * turn, 500 * turn + dice.randrange(200, 480), 500 * (turn + 1)
        publish(mosquitto, reports[start : start + 100])
        if turn == 10:
            mosquitto.restart()
            wait_until(lambda process=process: "up again" in process.errors.read_text(), "serve to reconnect")
        publish(mosquitto, reports[start + 100 : sent])
        time.sleep(dice.choice([0, dice.uniform(0, 0.01)]))
        process.kill()
        process.wait()
        cut_short += log.last_seq < sent
        if turn == 15:
            mosquitto.restart()
        publish(mosquitto, reports[sent:end])
        process = serve()
    publish(mosquitto, [last := quake("net:last", 10_000)])
    wait_until(lambda: log.seqs_named(["last"]), "the last report")
    assert cut_short, "no kill fell between the arrival of a report and its commit"
    assert Counter(entry.report for entry in log.entries()) == Counter([*reports, last])
    assert len(events_in(log)) == 10_001
    assert log.database.value("PRAGMA integrity_check") == "ok"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_is_readable_while_it_runs_and_stops_cleanly(cli, serve, log, store_path, mosquitto, number):
    process = serve(cold=True)
    publish(mosquitto, [b"<not a quake", quake("net:good")])
    wait_until(lambda: log.last_seq, "the report")
    assert "good" in cli("events", "--store", store_path).stdout
    [_, rejected] = cli("store", "messages", "--rejected", "--store", store_path).stdout.splitlines()
    assert mosquitto.url("quakes") in rejected
    assert cli("store", "messages", rejected.split()[0], "--store", store_path).stdout == "<not a quake"
    process.send_signal(number)
    assert process.wait(90) == 0
    assert "Traceback" not in process.errors.read_text()


def test_a_wrong_feed_is_one_line(cli, store_path):
    status, _, errors = cli("serve", "--feed", "usgz", "--store", store_path)
    assert (status, errors.count("\n"), "usgz" in errors) == (1, 1, True)
