import os
import time
from contextlib import suppress
from itertools import combinations

import numpy as np

from monitor.alarms.outputs.tones import RATE, TONES, Ringer, samples
from monitor.alarms.records import Acknowledge, AlarmChange
from monitor.config import Config
from monitor.ingest.jobs import CaughtUp, Notice, Watch
from monitor.ingest.process import IngestProcess
from tests.support.command import wait_until
from tests.support.stores import Display, cancellation, quake, receive
from tests.support.story import SITES, Story, just_now


def test_each_tone_has_a_pitch_of_its_own_and_never_clips():
    waves = [np.frombuffer(samples(tone), np.int16) for tone in TONES]
    pitches = [np.abs(np.fft.rfft(wave)).argmax() * RATE / len(wave) for wave in waves]
    assert all(max(pair) / min(pair) > 1.15 for pair in combinations(pitches, 2))
    assert all(10_000 < np.abs(wave).max() < 30_000 for wave in waves)


def test_each_alarm_is_heard_and_then_the_most_urgent_repeats_until_it_is_acknowledged():
    story, ringer = Story(), Ringer()

    def plays(*tones):
        for change in story.told:
            ringer.hear(change)
        story.told.clear()
        return all(ringer.read(len(samples(tone)) // 2) == samples(tone) for tone in tones)

    story.hear(quake("a:small", 0, 30))
    assert plays("low", "low") and any(ringer.read(100))
    story.hear(quake("a:great", 60, magnitude=7.0))
    story.hear(quake("a:false", 120, 60, magnitude=6.4))
    assert plays("critical", "high", "critical", "critical")
    story.hear(cancellation("a:false"))
    story.note(story.machine.fault("store", "the disk is full", story.now))
    assert plays("outage", "cancellation", "critical") and any(ringer.read(100))
    story.obey(Acknowledge("event:a:great", "ann"))
    story.note(story.machine.fault("store", "", story.now))
    assert plays("cancellation")
    story.obey(Acknowledge("event:a:false", "ann"))
    assert plays("low") and any(ringer.read(100))
    story.obey(Acknowledge("event:a:small", "ann"))
    assert plays() and not ringer and ringer.read(100) == bytes(200)


def test_the_ingest_process_plays_through_alsa(log, store_path, tmp_path, monkeypatch):
    """ALSA writes what it would play to a pipe, which gives it its pace."""
    os.mkfifo(pipe := tmp_path / "sound")
    loudspeaker = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    (tmp_path / "alsa.conf").write_text(f'pcm.default {{ type file slave.pcm {{ type null }} file "{pipe}" }}')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    heard = bytearray()

    def listen():
        with suppress(BlockingIOError):
            heard.extend(os.read(loudspeaker, 1 << 16))
        return heard.count(samples("critical")[:40_000]) >= 2

    with IngestProcess(Watch(Config(store={"path": store_path}, sites=SITES), 0)) as process:
        Display(process).next(CaughtUp)
        receive(log, quake("a:x", just_now(), magnitude=7.0), at=time.time())
        wait_until(listen, "the tone, twice")
        process.send(Acknowledge("event:a:x", "ann"))
    os.close(loudspeaker)


def test_no_device_is_said_once_and_alarms_go_on(log, store_path, capfd, caplog):
    with IngestProcess(Watch(Config(store={"path": store_path}, sites=SITES), 0)) as process:
        display = Display(process)
        display.until(lambda: display.seen(Notice) and display.seen(CaughtUp))
        for number in range(2):
            receive(log, quake(f"a:e{number}", just_now(), magnitude=7.0), at=time.time())
            assert display.next(AlarmChange).sounds
    [notice] = [update for update in display.updates + process.poll(99) if isinstance(update, Notice)]
    assert (notice.subject, caplog.text.count("no device can play"), capfd.readouterr().err) == ("sound", 1, "")
