"""What `quakeshade doctor` tries. Nothing is written, published or acknowledged to a lasting session."""

import asyncio
import contextlib
import os
import shutil
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import aiomqtt
import numpy as np

from feeds.delivery import Delivery
from feeds.errors import QuakeshadeError
from feeds.transports.broker import connect, runner
from feeds.transports.endpoint import shown
from feeds.transports.failure import explain
from feeds.transports.link import Link
from feeds.transports.mqtt import read_broker, read_topic
from feeds.transports.seedlink import SeedLink
from feeds.watch import Feed
from monitor.alarms.outputs.addresses import open_output
from monitor.alarms.outputs.notifications.address import open_addresses
from monitor.alarms.outputs.notifications.own_sites import OwnSites
from monitor.alarms.outputs.program import Program
from monitor.alarms.rules import standing_rules
from monitor.alarms.thresholds import Thresholds
from monitor.clock import WallClock
from monitor.config import Config
from monitor.config.alarms import GroupSection, OutputSection
from monitor.config.feed import FeedSection
from monitor.config.hub import HubSection
from monitor.config.layer import LayerSection
from monitor.config.sites import read_sites
from monitor.config.web import WebSection
from monitor.ingest.web.listener import page_password
from monitor.operating_system import has_display
from monitor.store.log import Log

Verdict = Literal["ok", "warning", "FAILED"]
Outcome = tuple[Verdict, str]

FEED_PATIENCE_S = 20
_LEAST_FREE_BYTES = 1 << 30


class Finding(NamedTuple):
    """A Finding gives the verdict of one check, with what was checked and what was found."""

    verdict: Verdict
    subject: str
    text: str


def examine(config: Config, store: Path | None, feeds: Sequence[FeedSection] | None) -> Iterator[Finding]:
    """Run every check. The store or the feeds are None where a wrong configuration leaves them unknown."""
    for layer in config.layer:
        yield _try("layer", _layer, layer)
    if config.terrain.model_fields_set:
        yield _try("terrain", _terrain, config)
    if config.sites.model_fields_set or any(rule.names_sites for rule in config.alarms.rule):
        yield from _sites(config)
    if places := config.impact.places:
        yield _try("places", lambda: ("ok", f"{places}, places: {len(read_sites(places, 'places')):,}"))
    if config.impact.population:
        yield _try("population", _population, config.impact.population)
    for output in config.alarms.output:
        yield _try("alarm output", _output, output)
    for group in config.alarms.group:
        yield _try("group", _group, group, config)
    if config.hub.publish is not None:
        yield _try("hub", _hub, config.hub)
    if config.web.listen:
        yield _try("web", _web, config.web)
    yield _try("OpenGL", _opengl)
    yield _try("sound", _sound, config.alarms.sound)
    if config.alarms.sounds.model_fields_set:
        yield _try("sound files", _sound_files, config)
    yield _try("voice", _voice, config)
    if store:
        yield _try("store", _store, store)
    if feeds is not None:
        yield from _feeds(feeds)
        yield from _stations(config, feeds)


def _sites(config: Config) -> Iterator[Finding]:
    """Read the sites, and list what they and the rules probably do not mean."""
    doubts: list[str] = []

    def check() -> Outcome:
        sites = config.sites.read(doubts.append, note=doubts.append)
        thresholds = Thresholds(standing_rules(config, sites), sites, config.shaking)
        doubts.extend(thresholds.doubts)
        if thresholds.unwatched:
            doubts.append(f"{thresholds.unwatched} have no alarm_at and no rule, and can raise no alarm")
        return "ok", f"{len(sites)} are watched"

    yield _try("sites", check)
    yield from (Finding("warning", "sites", doubt) for doubt in doubts)


def _try(subject: str, check: Callable[..., Outcome], *arguments: Any) -> Finding:
    try:
        verdict, text = check(*arguments)
    # One broken part must not hide the state of the others.
    except Exception as error:
        verdict, text = "FAILED", str(error) if isinstance(error, OSError) else explain(error)
    return Finding(verdict, subject, text)


def _layer(settings: LayerSection) -> Outcome:
    from monitor.gis.layer_file import labels_of, read_features
    from monitor.scene.layer_shapes import layer_shapes

    features = read_features(settings.file, settings.encoding)
    if settings.label:
        labels_of(features, settings.label, settings.file)
    if complaints := layer_shapes(features, settings, 0).complaints:
        more = f" (and {len(complaints) - 1} more)" if complaints[1:] else ""
        return "warning", f"{settings.file}: {complaints[0]}{more}"
    return "ok", f"{settings.file}, features: {len(features):,}"


def _terrain(config: Config) -> Outcome:
    from monitor.terrain.dem import Dem
    from monitor.terrain.sources import tile_servers

    for path in config.terrain.dem:
        Dem(path)
    servers = any(tile_servers(config.terrain))
    return "ok", f"elevation grids read: {len(config.terrain.dem)}" + "; no tile server was contacted" * servers


def _population(path: Path) -> Outcome:
    from monitor.shaking.own_population import OwnPopulation

    return "ok", f"{path}, read as people in each cell of about {OwnPopulation(path).cell_deg * 111:.2g} km"


def _output(section: OutputSection) -> Outcome:
    output = open_output(section, lambda subject, text: None)
    if isinstance(output, Program):
        return "ok", f"{output.path} is a program; it was not run"
    return "ok", f"{shown(section.url)} is well formed; nothing was sent to it"


def _group(group: GroupSection, config: Config) -> Outcome:
    addresses = open_addresses(group, config, WallClock(), lambda subject, text: None)
    sites = config.sites.read(lambda doubt: None) if group.sites or group.types else ()
    if doubts := OwnSites(group, Thresholds((), sites, config.shaking)).doubts:
        return "FAILED", doubts[0]
    return "ok", f"{', '.join(one.name for one in addresses)}: well formed; nothing was sent"


def _hub(section: HubSection) -> Outcome:
    endpoint = read_broker(section.publish or "", section.access)
    read_topic(endpoint, aiomqtt.Topic)

    async def call() -> Outcome:
        try:
            async with connect(endpoint):
                return "ok", f"{endpoint.name} lets us in; nothing was published"
        except QuakeshadeError as error:
            return "FAILED", f"{endpoint.name}: {error}"

    return _run(call())


def _web(section: WebSection) -> Outcome:
    """Leave the port alone, since the watch may be running on it."""
    who = "whoever has the password" if page_password(section) else "this machine alone"
    return "ok", f"the page at {section.listen} is for {who}"


def _run(work: Coroutine[Any, Any, Any]) -> Any:
    with runner() as loop:
        return loop.run(work)


def _opengl() -> Outcome:
    """Drape a disc with the real renderer, in the kind of context that the display would use."""
    from monitor.render.context import open_context
    from monitor.render.renderer import Renderer
    from monitor.seismology.geodesy import Ellipse
    from monitor.terrain.camera import Camera, Viewport
    from monitor.terrain.ellipsoid import METRES_PER_DEGREE
    from monitor.terrain.quadtree import Quadtree
    from monitor.terrain.relief import Relief
    from monitor.volumes.cache import VolumeCache
    from monitor.volumes.occluder import OccluderBuilder
    from monitor.volumes.shapes import Fill, Shape

    size, radius_m = (64, 64), 10 * METRES_PER_DEGREE
    window, context = open_context(size if has_display() else None)
    with contextlib.closing(window), contextlib.closing(Quadtree(Relief())) as terrain:
        cache, disc = VolumeCache(), Shape(Ellipse(0, 0, radius_m, radius_m), Fill((0,), (1, 0, 1, 1)))
        cache.apply(OccluderBuilder(terrain.relief).update({0: disc}))
        renderer = Renderer(context, cache)
        renderer.draw(terrain.settle(Viewport(Camera(0, 0, 4e6), size)))
        painted = (renderer.canvas.frame.whole.read_colour() == (255, 0, 255)).all(axis=-1)
        away_deg = np.hypot(*renderer.positions().T[:2]).T
        renderer.release()
        driver = f"{context.info['GL_RENDERER']}, {context.info['GL_VERSION']}"
    if not painted[away_deg < 9].all() or painted[away_deg > 11].any() or not painted.any():
        return "FAILED", f"{driver} drapes a test shape wrongly; update the graphics driver"
    notes = ["it draws in software, so a large window will be slow"] * ("llvmpipe" in driver)
    notes += ["there is no display, so there can be pictures but no window"] * (not has_display())
    return "warning" if notes else "ok", "; ".join([f"{driver} drapes a test shape correctly", *notes])


def _sound(wanted: bool) -> Outcome:
    import miniaudio  # type: ignore[import-untyped]

    from monitor.alarms.outputs.speaker import NO_DEVICE, open_device

    if not wanted:
        return "ok", "it is switched off under [alarms]"
    try:
        with open_device() as device:
            return "ok", f"a device opens through {device.backend}"
    except miniaudio.MiniaudioError:
        return "warning", NO_DEVICE


def _sound_files(config: Config) -> Outcome:
    from monitor.alarms.outputs.sound_files import read_sounds

    found = read_sounds(config.alarms.sounds)
    return (
        ("FAILED", found.trouble) if found.trouble else ("ok", f"the room has its own for: {', '.join(found.samples)}")
    )


def _voice(config: Config) -> Outcome:
    from monitor.alarms.outputs.sound_trial import try_voice

    speech, found = try_voice(config)
    return "warning" if config.alarms.sound and config.alarms.speech and not speech else "ok", found


def _store(path: Path) -> Outcome:
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    text, written = f"{path} does not exist yet; import, serve or live will make it", [folder]
    if path.exists():
        with Log(path) as log:
            if damage := log.database.damage():
                return "FAILED", f"{path} is damaged ({damage}); restore it from a backup"
            text, written = f"{path} is intact, reports: {log.last_seq:,}", [folder, path]
    if not (folder.is_dir() and all(os.access(each, os.W_OK) for each in written)):
        return "FAILED", f"{path} cannot be written; check the path and its permissions"
    if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        return "warning", f"{text}; only {free >> 20} MiB is free on its disk"
    return "ok", text


def _feeds(sections: Sequence[FeedSection]) -> Iterator[Finding]:
    if not sections:
        yield Finding("warning", "feed", "there is none; live and serve need --feed FEED or a [[feed]] table")
    feeds = []
    for section in dict.fromkeys(sections):
        try:
            feeds.append(section.open(client_id=None))
        except QuakeshadeError as error:
            yield Finding("FAILED", "feed", str(error))
    for name, count in Counter(feed.name for feed in feeds).items():
        if count > 1:
            yield Finding("FAILED", "feed", f"{name}: {count} feeds have this name; give each a name of its own")

    async def together() -> list[Finding]:
        return await asyncio.gather(*map(_reach, feeds))

    yield from _run(together())


def _stations(config: Config, sections: Sequence[FeedSection]) -> Iterator[Finding]:
    from monitor.ingest.waveforms.roster import Inventories, seedlinks

    def count() -> Outcome:
        roster = _run(Inventories(config.stations, links, None).read(WallClock().now()))
        counts = {name: len({one.station for one in channels}) for name, channels in roster.channels.items()}
        text = roster.problem or "; ".join(f"{name}, chosen: {count:,}" for name, count in counts.items())
        return "FAILED" if roster.problem or not all(counts.values()) else "ok", text

    links: dict[str, SeedLink] = {}
    for section in sections:
        with contextlib.suppress(QuakeshadeError):  # It has a finding of its own.
            links |= seedlinks([section.open(client_id=None)])
    if links:
        yield _try("stations", count)


async def _reach(feed: Feed) -> Finding:
    async def discard(deliveries: Sequence[Delivery]) -> None:
        pass

    clock = WallClock()
    link = Link(feed.name, discard, discard, lambda health: None, clock.now, clock.now(), feed.options)
    tasks = running, reached = asyncio.create_task(feed.transport.run(link)), asyncio.create_task(link.reached.wait())
    done, _ = await asyncio.wait(tasks, timeout=FEED_PATIENCE_S, return_when=asyncio.FIRST_COMPLETED)
    # A library can swallow a cancellation that meets one of its own.
    while left := [task for task in tasks if task.cancel()]:
        await asyncio.wait(left, timeout=2)
    failure = None if running.cancelled() else running.exception()
    if isinstance(failure, Exception) and running in done:
        return Finding("FAILED", "feed", f"{feed.name}: {explain(failure)}")
    if reached not in done:
        advice = "check the address and the network"
        return Finding("FAILED", "feed", f"{feed.name}: no answer in {FEED_PATIENCE_S} s; {advice}")
    if rejects := link.health.rejects:
        return Finding("warning", "feed", f"{feed.name} answers, but some records cannot be read: {rejects:,}")
    return Finding("ok", "feed", f"{feed.name} answers")
