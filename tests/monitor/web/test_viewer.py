import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from monitor.ingest.web.link import Batch
from monitor.language import LANGUAGES
from monitor.web.sketch import Sketch
from monitor.web.viewer import Viewer
from tests.support.command import wait_until
from tests.support.situations import Night, sites, warning


class Ended(BaseException):
    """A viewer runs until its process ends, or until this is raised in it."""


def test_a_warning_does_not_wait_for_the_map_of_what_came_before(monkeypatch, request):
    night, editions, batches = Night(sites=sites(Near=10)), [], SimpleQueue()
    drawing, let_go, over = threading.Event(), threading.Event(), threading.Event()

    def draw(_sketch, situation, *_):
        drawing.set()
        let_go.wait()
        return {language: {"marks": f"{len(situation.cards)} stars"} for language in LANGUAGES}

    def publish(edition):
        if over.is_set():
            raise Ended
        editions.append(edition)

    def run():
        with suppress(Ended):
            viewer.run(batches)

    monkeypatch.setattr(Sketch, "draw", draw)
    monkeypatch.setattr("monitor.web.viewer.WallClock", lambda: night.watchman)
    viewer = Viewer(night.config, False, publish)
    (thread := threading.Thread(target=run, daemon=True)).start()
    request.addfinalizer(lambda: (over.set(), let_go.set(), thread.join()))
    assert drawing.wait(60)
    night.receive(warning("a", 0, 0, 5.5, place="Nearby"), 3)
    batches.put(Batch(night.watchman.poll(10**6), time.monotonic()))
    wait_until(lambda: "Nearby" in editions[-1].parts["en"]["cards"], "the card")
    assert not viewer.turns
    let_go.set()
    wait_until(lambda: editions[-1].parts["en"].get("marks") == "1 stars", "the map")
    assert viewer.turns
