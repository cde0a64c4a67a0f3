import asyncio
import threading
import time

from monitor.clock import WallClock
from monitor.config.hub import HubSection
from monitor.ingest import hub as publishing
from monitor.store.entry import Entry
from tests.support.watching import numbered, until


async def test_a_warning_that_is_being_encoded_when_the_broker_is_lost_does_not_wait_for_the_log(
    mosquitto, watching, log, monkeypatch
):
    encoding, let_go, troubles, encode = threading.Event(), threading.Event(), [], publishing.hub.encode_report
    monkeypatch.setattr(publishing, "ANSWER_S", 600)  # So the part that reads the log is the one to notice the loss.
    monkeypatch.setattr(
        publishing.hub, "encode_report", lambda *arguments: encoding.set() or (let_go.wait(60) and encode(*arguments))
    )
    hub = publishing.Hub(HubSection(publish=mosquitto.url("out")), log, WallClock(), troubles.extend)
    hub.put(Entry(1, time.time(), "live", numbered(1, warning=True), 1))
    running = asyncio.create_task(hub.run())
    try:
        await until(encoding.is_set)
        mosquitto.stop()
        await until(lambda: troubles)
        let_go.set()
        mosquitto.start()
        console = watching(mosquitto.url("out"))
        await until(lambda: console.ids, 30)
    finally:
        let_go.set()
        running.cancel()
        await asyncio.wait([running])
    assert (console.ids[0], log.last_seq) == ("1", 0)
