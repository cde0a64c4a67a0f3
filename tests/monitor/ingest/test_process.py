import os
import signal
import subprocess
import sys
from pathlib import Path

from feeds.delivery import Health
from monitor.config import Config
from monitor.config.feed import FeedSection
from monitor.config.store import StoreSection
from monitor.ingest.history import history
from monitor.ingest.messages import CaughtUp, Epicentres, Failure, Replay, Watch
from monitor.ingest.process import IngestProcess
from monitor.ingest.standby import Standby
from monitor.store.event import Change
from tests.support.command import wait_until
from tests.support.forked import run_forked
from tests.support.stores import T0, Display, publish, quake, receive, saved


def watch(store_path, *sources):
    feeds = tuple(FeedSection(source=source) for source in sources)
    return Watch(Config(store=StoreSection(path=store_path), feed=feeds), history_s=1e10)


def test_a_replay_sends_its_whole_history_and_logs_through_the_parent(tmp_path, caplog):
    path = saved(tmp_path / "quakes.jsonl", *(quake(f"a:e{number}", -number) for number in range(250)))
    path.write_bytes(path.read_bytes() + b'{"quakeshade": 1}\n')
    job = Replay(Config(), (path,))
    with IngestProcess(job) as process:
        epicentres = Display(process).next(Epicentres)
        assert process.wait(90)
        updates = process.poll(3)
        assert len(updates) == 3
        display = Display(process)
        display.next(CaughtUp)
        assert "line 251" in caplog.text
    assert updates + display.updates + process.poll(9) == [*history(job), CaughtUp()]
    assert epicentres.places == [(100, 30)] * 250


def test_a_watch_gives_more_at_a_time_the_further_behind_its_display_is(log, store_path):
    receive(log, *(quake(f"a:e{number}", 100 * number) for number in range(4000)))
    with IngestProcess(watch(store_path)) as process:
        wait_until(lambda: len(process._batches) > 40, "the backlog")
        assert len(process.poll(1)) == 500


def test_a_failure_is_one_fatal_fault(tmp_path):
    with IngestProcess(Replay(Config(), (tmp_path / "missing.csv",))) as process:
        failure = Display(process).next(Failure)
    assert (failure.fatal, "missing.csv" in failure.text, process.poll(9)) == (True, True, [])


def test_a_process_that_stands_by_takes_a_job_later(tmp_path):
    job = Replay(Config(), (saved(tmp_path / "quakes.jsonl", quake("a:e1", 0)),))
    with Standby() as standby, IngestProcess(job, standby) as process:
        assert process.pid == standby.process.pid
        assert Display(process).next(Change) == next(history(job))


def test_a_process_that_gets_no_job_ends_quietly_with_its_display(capfd):
    with Standby() as unused, Standby() as orphan:
        orphan.pipe.close()
        orphan.process.join(90)
        assert orphan.process.exitcode == 0
    assert not unused.process.is_alive()
    assert capfd.readouterr().err == ""


def test_a_process_that_dies_before_it_has_taken_its_end_of_the_pipe_is_missed(store_path):
    process = IngestProcess(watch(store_path))
    # As on Windows, where the parent holds a copy for the child to take.
    kept = os.dup(process._standby._far_end.fileno())
    with process, os.fdopen(kept, "rb"):
        os.kill(process.pid, signal.SIGKILL)
        assert "ended with status -9" in Display(process).next(Failure).text


def test_a_watch_sends_what_was_known_then_what_feeds_and_other_processes_add(log, store_path, tmp_path, mosquitto):
    receive(log, quake("a:known"))
    with IngestProcess(watch(store_path, mosquitto.url("quakes"))) as process:
        display = Display(process)
        display.next(CaughtUp)
        [known] = display.seen(Change)
        assert (known.event.preferred.event_id, known.backfill) == ("known", True)
        display.until(lambda: any(health.state == "up" for health in display.seen(Health)))

        os.kill(process.pid, signal.SIGINT)
        publish(mosquitto, [quake("b:live", 2)])
        live = display.next(Change)
        assert (live.key, len(live.event.solutions), live.backfill) == (known.key, 2, False)

        assert not run_forked(
            "import", saved(tmp_path / "more.jsonl", quake("c:late", 500)), "--store", store_path
        ).returncode
        late = display.next(Change)
        assert (late.event.preferred.event_id, late.backfill) == ("late", True)

        assert not run_forked("store", "merge", "known", "late", "--store", store_path).returncode
        gone, merged = display.next(Change), display.next(Change)
        assert (gone.key, gone.event, merged.key, len(merged.event.solutions)) == (late.key, None, known.key, 3)

        receive(log, quake("d:behind", 900), at=T0)
        display.next(Change)
        times = [change.time for change in display.seen(Change)]
        assert times == sorted(times)

        os.kill(process.pid, signal.SIGKILL)
        assert display.next(Failure).fatal


def test_ingest_outlives_a_frozen_display_but_not_a_dead_one(log, store_path, mosquitto):
    script = f"""
import os, signal
from monitor.ingest.messages import *
from monitor.ingest.process import IngestProcess
import sys
assert not {{"pandas", "obspy", "aiomqtt"}} & sys.modules.keys()
config = Config(store={{"path": {str(store_path)!r}}}, feed=[{{"source": {mosquitto.url("quakes")!r}}}])
with IngestProcess(Watch(config, 0)) as process:
    while not any(getattr(update, "state", "") == "up" for update in process.poll(9)):
        assert process.wait(90)
    print(process.pid, flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as display:
        try:
            status = Path(f"/proc/{int(display.stdout.readline())}/status")
            publish(mosquitto, [quake(f"a:e{number}", number) for number in range(1500)])
            wait_until(lambda: log.last_seq == 1500, "the reports")
        finally:
            display.kill()

    def ended():
        try:
            return "zombie" in status.read_text()
        except OSError:
            return True

    wait_until(ended, "the ingest process to end")


def test_a_quiet_watch_gives_signs_of_life_and_a_hung_one_does_not(store_path, mosquitto):
    with IngestProcess(watch(store_path, mosquitto.url("quakes"))) as process:
        Display(process).next(CaughtUp)
        os.kill(process.pid, signal.SIGSTOP)
        wait_until(lambda: process.silent_s > 2, "silence")
        os.kill(process.pid, signal.SIGCONT)
        for _ in range(3):
            wait_until(lambda: process.silent_s > 0.5, "a pause")
            wait_until(lambda: process.silent_s < 0.5, "a pulse")
        assert not [update for update in process.poll(99) if isinstance(update, Failure)]
