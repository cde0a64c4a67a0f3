"""The briefing that `report` and `export` work from. Making it needs no OpenGL."""

import math
from itertools import islice

import click

from feeds.errors import QuakeshadeError
from monitor.cli.earthquakes import key_named
from monitor.clock import WallClock
from monitor.ingest.history import history
from monitor.ingest.messages import Replay, Update
from monitor.report.briefing import Briefing, first_record, gather
from monitor.situation.assessor import Assessor
from monitor.situation.loading import GivenFiles
from monitor.situation.timeline import Timeline


def load_briefing(
    job: Replay, at: float | None, event: str | None, given: GivenFiles, start: float | None = None
) -> tuple[Briefing, list[Update]]:
    """Brief on the named event, or else on the one that the files are of, or else on the worst since `start`.

    Return too the updates that the briefing rests on.
    """
    updates: list[Update] = list(history(job))
    timeline, sites = Timeline(), job.config.sites.read()
    timeline.absorb(updates)
    changes, watched = timeline.history, first_record(timeline)
    last = [*changes["time"][-1:].tolist(), *timeline.tsunamis.times[-1:]]
    if at is None and watched is None and not last:
        raise QuakeshadeError("there are no events to report on; give a catalogue, or import one into the store")
    if at is None:
        at = max([*last, *([] if watched is None else [WallClock().now()])])
    if start is not None and start >= at:
        raise click.UsageError("--start must come before the report's time, which --at sets")
    since = -math.inf if start is None else start
    if start is None and watched is not None and watched < at:
        since = at - 3600 * job.config.display.history_hours
        start = max(since, watched)

    assessor, key = Assessor(job.config, sites), None
    if event:
        known = {change.key: change.event for change in islice(changes.changes, changes.known(at))}
        key = key_named(event, ((key, each) for key, each in known.items() if each))
    if given:
        updates, key = given.apply(job, updates, at, key)
        timeline = Timeline()
        timeline.absorb(updates)
    if key is None:
        key = assessor.main_key(timeline, assessor.assess(timeline, at), since)
    situation = assessor.assess(timeline, at, key)
    return gather(job.config, sites, "replay" if job.files else "store", timeline, situation, start), updates
