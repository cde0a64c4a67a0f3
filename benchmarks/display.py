"""How the whole display keeps up: panels on, a real ingest process, a real broker, 1280x720.

    python -m benchmarks.display [warning] [latency] [cold] [flood] [evidence] [import] [tiles] [seek] [start] [idle]

A frame is what the window does in one tick: take the news, draw, and wait until GL has finished. Each measure runs in a
process of its own, and leaves a picture of its last frame in build/bench.
"""

import compileall
import contextlib
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Timer

import numpy as np
import paho.mqtt.client as mqtt

import feeds
import monitor
from benchmarks.conditioning import revisions
from benchmarks.ingest import QUAKEML_EVENT, QUAKEML_HEADER
from feeds.formats.native import encode
from feeds.report import Report
from monitor.clock import WallClock
from monitor.config import Config
from monitor.heap import share_heap
from monitor.ingest.messages import Job, Replay, Watch
from monitor.ingest.process import IngestProcess
from monitor.render.context import open_context
from monitor.store.attachments import Attach
from monitor.terrain.camera import Camera
from monitor.ui import words
from monitor.ui.actions.exports import save_picture
from monitor.ui.console import Console
from monitor.ui.display import Display
from monitor.ui.preferences import Preferences
from tests.support import tiles
from tests.support.command import QUAKESHADE, wait_until
from tests.support.mosquitto import Mosquitto
from tests.support.screen import operating, x_server

SIZE = 1280, 720
PICTURES = Path("build/bench").resolve()
CAMERA = Camera(103.9, 31.3, 600e3, 0, -60)
DEMO_LIBRARIES = (
    "click, imgui_bundle, mapbox_earcut, moderngl, numpy, pydantic, pyglet.window, pyproj, scipy.spatial, shapely"
)
TELLING = "import logging, monitor.cli; logging.getLogger('monitor.ui.window').setLevel('DEBUG'); monitor.cli.main()"


def events(count: int, name: str, seconds: float = 72_000) -> Iterator[Report]:
    """Along 300 km of the Longmenshan, over the last so many seconds, with a b-value of 1."""
    chance, now = np.random.default_rng(count), time.time()
    along, across = chance.uniform(-1.2, 1.2, count), chance.normal(0, 0.12, count)
    columns = (
        now - seconds * np.sort(chance.random(count))[::-1] - 60,
        104.2 + along + across,
        31.7 + 0.85 * along - across,
    )
    sizes, depths = 0.5 + chance.exponential(0.43, count), chance.uniform(3, 22, count)
    for number, (origin, longitude, latitude, size, depth) in enumerate(
        np.c_[*columns, sizes, depths].round(3).tolist()
    ):
        place = {"origin_time": origin, "longitude": longitude, "latitude": latitude, "depth_km": depth}
        yield Report(catalog=name, event_id=f"{name}{number}", magnitude=round(size, 1), **place)


def saved(folder: Path, count: int, seconds: float = 72_000) -> Path:
    with (path := folder / "events.jsonl").open("wb") as file:
        file.writelines(encode(report) + b"\n" for report in events(count, "net", seconds))
    return path


class Screen:
    def __init__(self, job: Job, ingest: IngestProcess) -> None:
        self.console = Console(job.config, ingest, WallClock() if isinstance(job, Watch) else None, time.monotonic)
        (self._window, self._context), self.size = open_context(), SIZE
        self.display = Display(self._context, self.console, Preferences(), in_window=False)
        self.display.map.navigation.jump(CAMERA)
        self.frames(lambda: self.console.loaded)

    def frame(self) -> float:
        """In milliseconds."""
        began = time.perf_counter()
        self.console.poll()
        self.display.draw(self.size)
        self._context.finish()
        return 1000 * (time.perf_counter() - began)

    def frames(self, until: Callable[[], object]) -> list[float]:
        times = [self.frame()]
        while not until():
            times.append(self.frame())
        assert not self.display.failures, self.display.failures
        return times

    def frames_for(self, seconds: float) -> list[float]:
        end = time.monotonic() + seconds
        return self.frames(lambda: time.monotonic() > end)

    def settle(self) -> None:
        self.display.map.navigation.jump(CAMERA)
        self.display.still(self.size)


@contextlib.contextmanager
def screen_of(job: Job, picture: str) -> Iterator[Screen]:
    share_heap()  # As the command does.
    with IngestProcess(job) as ingest, contextlib.closing((screen := Screen(job, ingest)).display):
        yield screen
        save_picture(screen.display.still(screen.size), PICTURES / f"display-{picture}.png")


class Sender:
    def __init__(self, port: int) -> None:
        self.port, self._client = port, mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self._client.connect("127.0.0.1", port)
        self._client.loop_start()
        wait_until(self._client.is_connected, "the broker")
        place = {"origin_time": time.time() - 8, "longitude": 103.4, "latitude": 31.0, "depth_km": 14.0}
        self.warning = Report(catalog="eew", event_id="large", magnitude=7.0, warning=True, serial=1, **place)

    def send(self, report: Report) -> mqtt.MQTTMessageInfo:
        return self._client.publish("quakes", encode(report), 1)


@contextlib.contextmanager
def broker_in(folder: Path) -> Iterator[Mosquitto]:
    broker = Mosquitto(folder)
    broker.settings["set_tcp_nodelay"] = "true"
    broker.start()
    try:
        yield broker
    finally:
        broker.stop()


@contextlib.contextmanager
def watching(folder: Path, count: int, picture: str, **tables: object) -> Iterator[tuple[Screen, Sender]]:
    """A quiet live watch of so many events, whose window has had its first idle moments."""
    if count:
        subprocess.run(
            [*QUAKESHADE, "import", saved(folder, count), "--store", folder / "store"], capture_output=True, check=True
        )
    with broker_in(folder) as broker:
        tables |= {
            "store": {"path": folder / "store"},
            "feed": [{"source": broker.url("quakes")}],
            "alarms": {"sound": False},
        }
        with screen_of(Watch(Config(**tables), 86_400), picture) as screen:
            screen.frames(lambda: any(feed.state == "up" for feed in screen.console.situation.health))
            screen.settle()
            while screen.display.warm_up():
                time.sleep(1 / 60)
            yield screen, Sender(broker.port)


@contextlib.contextmanager
def warned(folder: Path, count: int, picture: str, **tables: object) -> Iterator[tuple[Screen, Sender]]:
    """A live watch of so many events, in the first seconds of an M7 warning."""
    with watching(folder, count, picture, **tables) as (screen, sender):
        sender.send(sender.warning)
        screen.frames(lambda: screen.display.map.scene.has_fronts and screen.console.situation.unacknowledged)
        screen.settle()
        yield screen, sender


def beside_quiet(name: str, quiet: list[float], busy: list[float]) -> None:
    usual, worst = np.median(quiet), np.percentile(busy, 99)
    print(f"{name}: 99th percentile {worst:.0f} ms of {len(busy)} frames", end=", ")
    print(f"quiet median {usual:.1f} ms, {worst / usual:.1f} times")


def warning(folder: Path, count: int) -> None:
    with warned(folder, count, f"warning-{count}") as (screen, _sender):
        frame_ms, peak_mb = np.median(screen.frames_for(10)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"warning among {count:,} events: {frame_ms:.1f} ms a frame, {peak_mb:.0f} MB at most")


def latency(folder: Path) -> None:
    """Of 100 revisions, each with new zones, sent by a timer at any moment of a frame."""
    with warned(folder, 10_000, "latency") as (screen, sender):
        frame_ms, scene, sent = np.median(screen.frames_for(3)), screen.display.map.scene, []

        def send(report: Report) -> None:
            sent.append(time.perf_counter())
            sender.send(report)

        card_ms, zones_ms = [], []
        for serial, delay_s in enumerate(np.random.default_rng(1).uniform(0.1, 0.2, 100), 2):
            Timer(delay_s, send, [replace(sender.warning, serial=serial, magnitude=6.5 + serial / 100)]).start()
            screen.frames(lambda serial=serial: screen.console.situation.focus.report.serial == serial)
            card_ms.append(1000 * (time.perf_counter() - sent[-1]))
            while scene.zones_trail:
                screen.frame()
            zones_ms.append(1000 * (time.perf_counter() - sent[-1]))
        card, zones = np.percentile([card_ms, zones_ms], 99, axis=1)
        print(f"publish to screen, 99th percentile: card and fronts {card:.0f} ms, zones too {zones:.0f} ms", end="; ")
        print("medians {:.0f} and {:.0f} ms".format(*np.median([card_ms, zones_ms], axis=1)), end="; ")
        print(f"3 frames and 50 ms are {3 * frame_ms + 50:.0f} ms")


def _first_warning(folder: Path, count: int, delay_s: float) -> tuple[float, float]:
    """The milliseconds until it is all on the screen, and those of a frame afterwards."""
    os.environ |= dict.fromkeys(["MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME"], str(folder))
    with watching(folder, count, "cold") as (screen, sender):
        scene, sent = screen.display.map.scene, list[float]()
        Timer(delay_s, lambda: (sent.append(time.perf_counter()), sender.send(sender.warning))).start()
        screen.frames(lambda: screen.console.situation.unacknowledged and scene.has_fronts and not scene.zones_trail)
        shown_ms = 1000 * (time.perf_counter() - sent[0])
        assert screen.console.situation.cards and scene.surface.classes
        screen.settle()
        return shown_ms, np.median(screen.frames_for(2))


def cold(folder: Path) -> None:
    """The first warning of six starts with no shader cache, on an empty store and on one of 10,000 events in turn."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as starts:
        folders = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(6)]
        delays_s = np.random.default_rng(3).uniform(0.1, 0.2, 6)
        shown_ms, frame_ms = np.array(list(starts.map(_first_warning, folders, [0, 10_000] * 3, delays_s))).T
    print(f"first warning, publish to card, fronts and zones: {shown_ms.max():.0f} ms at worst", end=", ")
    print(f"median {np.median(shown_ms):.0f} ms; 3 frames and 50 ms are {3 * np.median(frame_ms) + 50:.0f} ms")


def _send_at_500_a_second(port: int) -> None:
    sender, began = Sender(port), time.monotonic()
    for number, report in enumerate(events(10_000, "flood", 3000)):
        time.sleep(max(began + number / 500 - time.monotonic(), 0))
        sender.send(report)
    time.sleep(5)


def flood(folder: Path) -> None:
    with warned(folder, 10_000, "flood") as (screen, sender):
        quiet = screen.frames_for(5)
        multiprocessing.get_context("spawn").Process(target=_send_at_500_a_second, args=[sender.port]).start()
        screen.frames(lambda: len(screen.console.timeline.history) > 10_001)
        beside_quiet(
            "500 reports a second", quiet, screen.frames(lambda: len(screen.console.timeline.history) > 20_000)
        )


def evidence(folder: Path) -> None:
    """Revisions of 1,000 observations follow each other with no pause, each until its map and impact are shown."""
    with warned(folder, 10_000, "evidence") as (screen, sender):
        console, pieces, quiet, busy, mapped_s = (
            screen.console,
            revisions(sender.warning, 8),
            screen.frames_for(5),
            [],
            [],
        )
        for piece in pieces:

            def is_mapped(piece=piece) -> bool:
                card = console.situation.focus
                shown = [one.packed for one in card.impact.evidence.attached] == [piece.packed]
                return shown and card.has_own_contours and not screen.display.map.scene.zones_trail

            console.send(Attach(sender.warning, piece))
            mapped_s.append(sum(frames := screen.frames(is_mapped)) / 1000)
            busy += frames + screen.frames(lambda: not console.situation.focus.updating)
        beside_quiet("evidence", quiet, busy)
        print(f"median frame {np.median(busy):.1f} ms; a revision is on the map after {np.median(mapped_s):.1f} s")


def import_(folder: Path) -> None:
    """Until the belts of the new events are on the map too."""
    with (path := folder / "large.xml").open("w") as file:
        file.write(QUAKEML_HEADER)
        for count, one in enumerate(events(90_000, "large"), 1):  # noqa: B007
            when, place = (
                words.moment(one.origin_time).isoformat()[:19],
                {"latitude": one.latitude, "longitude": one.longitude + 3},
            )
            file.write(
                QUAKEML_EVENT.format(id=one.event_id, time=when, depth=one.depth_km, magnitude=one.magnitude, **place)
            )
            if file.tell() > 50e6:
                break
        file.write("</eventParameters></q:quakeml>")
    with warned(folder, 10_000, "import") as (screen, _sender):
        quiet = screen.frames_for(5)
        with subprocess.Popen([*QUAKESHADE, "import", path, "--store", folder / "store"], stderr=subprocess.DEVNULL):
            busy = screen.frames(lambda: len(screen.console.timeline.history) > 10_000 + count)
            busy += screen.frames(lambda: screen.display.map.scene.belts.surveyed == screen.console.situation.known)
        beside_quiet(f"{path.stat().st_size / 1e6:.0f} MB of QuakeML, {count:,} events", quiet, busy)


def _serve_tiles(ports: multiprocessing.Queue) -> None:
    from functools import cache
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    tile = cache(lambda zoom: tiles.terrarium(tiles.hills_m(*tiles.places(zoom, 0, 2 ** max(zoom - 1, 0)))))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            time.sleep(0.03)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(tile(int(self.path.split("/")[1])))

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    ports.put(server.server_port)
    server.serve_forever()


def tiles_(folder: Path) -> None:
    """The camera crosses new ground. The quiet frames are of a camera that sways over ground that has loaded."""
    context = multiprocessing.get_context("spawn")
    context.Process(target=_serve_tiles, args=[ports := context.Queue()], daemon=True).start()
    terrain = {"tiles": f"http://127.0.0.1:{ports.get()}/{{z}}/{{x}}/{{y}}.png"}
    with warned(folder, 10_000, "tiles", terrain=terrain) as (screen, _sender):

        def along(longitudes: np.ndarray) -> list[float]:
            jump = screen.display.map.navigation.jump
            return [jump(replace(CAMERA, longitude=longitude)) or screen.frame() for longitude in longitudes]

        quiet = along(CAMERA.longitude + 1e-3 * np.sin(np.arange(100)))
        beside_quiet("tiles streaming in", quiet, along(CAMERA.longitude + np.linspace(0, 12, 300)))


def seek(folder: Path) -> None:
    with screen_of(Replay(Config(), (saved(folder, 100_000, 30 * 86_400),)), "seek") as screen:
        playback, scene = screen.console.begin_replay(1), screen.display.map.scene
        playback.seek(playback.end - 600)
        screen.settle()
        frame_ms, seeks, belts = np.median(screen.frames_for(3)), [], []
        for moment in np.random.default_rng(2).uniform(playback.start, playback.end, 20):
            playback.seek(moment)
            seeks.append(screen.frames(lambda: not scene.zones_trail))
            belts.append(sum(seeks[-1] + screen.frames(lambda: scene.belts.surveyed == screen.console.situation.known)))
        print(
            f"seek in 100,000 events: at most {max(map(len, seeks))} frames and {max(map(sum, seeks)):.0f} ms", end=", "
        )
        print(f"where a frame is {frame_ms:.1f} ms; aftershock zones follow within {max(belts) / 1000:.1f} s")


def start(folder: Path) -> None:
    """From the command to the frame that lacks nothing. The first run has empty caches, and is given on its own."""
    for package in feeds, monitor:
        compileall.compile_dir(package.__path__[0], quiet=1)  # As pip does, and has done for the libraries.

    def importing() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", f"import {DEMO_LIBRARIES}"], check=True, env=environment)
        return time.perf_counter() - began

    def starting(*arguments: str) -> list[float]:
        began, moments = time.perf_counter(), []
        command = [sys.executable, "-c", TELLING, *arguments]
        with subprocess.Popen(command, env=environment, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
            for awaited in "the first frame is up", "the picture is complete":
                assert any(awaited in line for line in process.stderr), awaited
                moments.append(time.perf_counter() - began)
            process.terminate()
        return moments

    with x_server() as display, broker_in(folder) as broker:
        for arguments in ["demo"], ["live", "--feed", broker.url("quakes")]:
            caches = {name: str(folder / arguments[0]) for name in ("MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME")}
            environment = os.environ | caches | {"DISPLAY": display}
            runs = [(importing(), *starting(*arguments)) for _ in range(6)]
            libraries_s, first_s, whole_s = np.median(runs[1:], axis=0)
            print(
                f"{arguments[0]}: its libraries import in {libraries_s:.2f} s; first frame after {first_s:.2f} s",
                end="",
            )
            print(f", complete picture after {whole_s:.2f} s, {whole_s / libraries_s:.1f} times", end="; ")
            print(f"with empty caches {runs[0][2]:.2f} s, {runs[0][2] / libraries_s:.1f} times")


def idle(folder: Path) -> None:
    def busy_s(pid: int | str) -> float:
        ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return ticks / os.sysconf("SC_CLK_TCK") + sum(map(busy_s, children))

    with (
        broker_in(folder) as broker,
        x_server() as display,
        operating(display, folder, "live", "--feed", broker.url("quakes")) as operator,
    ):
        wait_until(lambda: "connected" in operator.log.read_text(), "the feed")
        time.sleep(15)
        before = busy_s(operator.process.pid)
        time.sleep(20)
        print(
            f"quiet watch: {(busy_s(operator.process.pid) - before) / 20:.0%} of one core, display and ingest together"
        )


MEASURES: dict[str, list[tuple]] = {
    "warning": [(warning, 10_000), (warning, 100_000)],
    **{run.__name__: [(run,)] for run in (latency, cold, flood, evidence)},
    **{run.__name__.rstrip("_"): [(run,)] for run in (import_, tiles_, seek, start, idle)},
}


def run_measures(measures: dict[str, list[tuple]], names: list[str]) -> None:
    """Run each function with its arguments in a process and a folder of its own."""
    PICTURES.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does.
    for name in names:
        for run, *arguments in measures[name]:
            with tempfile.TemporaryDirectory() as folder:
                os.environ |= {f"XDG_{kind}_HOME": folder for kind in ("DATA", "STATE", "CONFIG", "CACHE")}
                os.environ.setdefault("MESA_SHADER_CACHE_DIR", str(PICTURES / "shaders"))
                process = multiprocessing.get_context("spawn").Process(target=run, args=[Path(folder), *arguments])
                process.start()
                process.join()


if __name__ == "__main__":
    run_measures(MEASURES, sys.argv[1:] or list(MEASURES))
