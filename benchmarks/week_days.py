"""The days of the simulated week. Each is as busy as the last, with other earthquakes, so that any growth is a leak."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from feeds.report import Report
from monitor.config.shaking import ShakingSection
from monitor.drill.stations import simulated_summary
from monitor.drill.warning import simulated_warning
from monitor.seismology.catalog import DAY_S
from monitor.stations.summary import Summary

Happening = Report | Callable[[], Summary] | tuple[str, ...]
"""A report is sent, the stations are summed up, or a frame is drawn and some keys are pressed."""

SITES = [{"name": f"Plant {at}", "longitude": 100 + 3 * (at % 3), "latitude": 26 + 3 * (at // 3)} for at in range(9)]
SMALL, AFTERSHOCKS, WARNINGS = 200, 150, 3
SUMMARY_S, FRAME_S = 60, 3 * 3600
LOGGED = {
    "raised",
    "acknowledged",
    "cancelled",
    "grouped",
    "cleared",
    "opening",
    "call",
    "note",
    "closing",
    "signature",
}
"""The store must have steps and entries of all these kinds in the end, or the week was not what it claims to be."""
_HOUR_S = 3600


def day(number: int, start: float, shaking: ShakingSection) -> tuple[list[tuple[float, Happening]], list[str]]:
    """Give what happens on one day in the order of its times, and each alarm that is due with how it must sound."""
    dice, happenings, due = random.Random(number), list[tuple[float, Happening]](), list[str]()

    def earthquake(name: str, site: dict, within_deg: float, after_s: float, magnitude: float) -> Report:
        """It is in one catalogue after two minutes, and may be in another after ten."""
        report = Report(
            catalog="network",
            event_id=f"{name}-{number}",
            origin_time=round(start + after_s, 2),
            longitude=round(site["longitude"] + dice.uniform(-within_deg, within_deg), 3),
            latitude=round(site["latitude"] + dice.uniform(-within_deg, within_deg) / 2, 3),
            depth_km=10.0,
            magnitude=round(magnitude, 1),
            place=f"{dice.randint(1, 99)} km from {site['name']}",
        )
        happenings.append((start + after_s + 120, report))
        if dice.random() < 0.3:
            happenings.append(
                (start + after_s + 600, replace(report, catalog="world", event_id=f"w-{report.event_id}"))
            )
        return report

    def warn(report: Report) -> Report:
        revisions = [replace(one, catalog="eew", agency="EEW") for one in simulated_warning(report)]
        happenings.extend((one.updated_time, one) for one in revisions)
        happenings.extend([(revisions[0].updated_time + 1, ()), (report.origin_time + 40, ("a",))])
        due.append(f"event:eew:{revisions[0].event_id} raised as critical")
        return revisions[-1]

    for at in range(SMALL):
        earthquake(f"small{at}", dice.choice(SITES), 1.5, dice.uniform(0, DAY_S - _HOUR_S), dice.uniform(1, 2.9))
    shaken = SITES[number % len(SITES)]
    warn(main := earthquake("main", shaken, 0.05, 2 * _HOUR_S, 6.7))
    for at in range(AFTERSHOCKS):
        after_s = 2 * _HOUR_S + 200 * 300 ** dice.random()
        earthquake(f"after{at}", shaken, 0.2, after_s, min(2 + dice.expovariate(2.3), 4.5) if at else 4.6)
    for at in range(WARNINGS):
        site = SITES[(number + 2 * at + 2) % len(SITES)]
        last = warn(report := earthquake(f"warned{at}", site, 0.03, (9 + 4 * at) * _HOUR_S, 6.1))
    # The last of them is a false alert, which no catalogue lists.
    happenings[:] = [
        one for one in happenings if not getattr(one[1], "event_id", "").endswith(report.event_id) or one[1].warning
    ]
    happenings += [(last.updated_time + 60, replace(last, serial=6, cancelled=True)), (last.updated_time + 70, ("a",))]
    due.append(f"event:eew:{last.event_id} cancelled as critical")

    work = ("Alt+J",), ("Alt+N",), ("Alt+M", *f"day {number}", "Enter"), ("a", "a", "a")
    happenings += [(main.origin_time + 900 + 10 * at, keys) for at, keys in enumerate(work)]
    shift = ("a", "a", "a", "Alt+I"), ("Enter",), ("Esc", "Alt+H"), (*"day", "Enter"), ("Esc",)
    happenings += [(start + 22.5 * _HOUR_S + 10 * at, keys) for at, keys in enumerate(shift)]
    happenings += [(start + at * FRAME_S + 1, (str(at % 8 + 1),)) for at in range(int(DAY_S // FRAME_S))]

    def summary(moment: float) -> Summary:
        """The stations stand round the first site, and feel each mainshock as if it were there."""
        felt = replace(main, **{key: SITES[0][key] for key in ("longitude", "latitude")})
        at = moment if 0 <= moment - main.origin_time < 290 else main.origin_time
        return replace(simulated_summary([felt], at, shaking), time=moment, simulated=False)

    seconds = {*range(0, int(DAY_S), SUMMARY_S), *range(2 * _HOUR_S - 20, 2 * _HOUR_S + 290)}
    happenings += [(start + second, partial(summary, start + second)) for second in seconds]
    return sorted(happenings, key=lambda one: one[0]), due
