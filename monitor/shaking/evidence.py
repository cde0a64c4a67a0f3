"""What the rest of an event adds to one of its solutions: other solutions' values, and the evidence on its shaking."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from feeds.errors import QuakeshadeError
from feeds.evidence import Evidence
from feeds.report import Report, RupturePlane, Scale
from monitor.seismology.geodesy import Plane
from monitor.seismology.rupture import Rupture
from monitor.shaking.agency_map import AgencyMap, agency_map
from monitor.shaking.evidence_layers import read_evidence_or_layer
from monitor.store.event import Event, InferredRupture

AGREEMENT = 0.5
"""Magnitudes that differ by no more than this agree."""
_MOST_GROWTH = 0.3
"""The contours of a solution that is smaller by more than this would understate the shaking."""
_FARTHEST_OBSERVED_KM = 1500.0


class EventEvidence(NamedTuple):
    """EventEvidence is what has been attached to an event, and the rupture that its aftershocks show."""

    attached: tuple[Evidence, ...] = ()
    inferred: InferredRupture | None = None
    outdates_contours: bool = False
    """Any contours that the event has are a warning's, and so older than that rupture."""

    @classmethod
    def of(cls, event: Event) -> "EventEvidence":
        inferred = event.aftershock_rupture
        return cls(
            event.evidence, inferred, bool(inferred) and all(one.warning for one in event.solutions if one.contours)
        )

    def rupture(self) -> tuple[RupturePlane, ...]:
        """Return the planes of the latest piece that has any."""
        return next(filter(None, (_summary(piece)[0] for piece in reversed(self.attached))), ())

    def agency_map(self, scale: Scale) -> AgencyMap | None:
        return next((agency_map(piece, scale) for piece in reversed(self.attached) if _summary(piece)[1]), None)


NO_EVIDENCE = EventEvidence()


@lru_cache(1024)
def _summary(piece: Evidence) -> tuple[tuple[RupturePlane, ...], bool]:
    """Return a piece's rupture and whether it has a grid, without keeping the rest unpacked."""
    return piece.content.rupture, piece.content.grid is not None


def completed(event: Event, report: Report, borrow: bool = True) -> Report:
    """Give a solution the place name and the strike that it lacks, and with `borrow` the contours and rupture too.

    Contours and ruptures come only from a solution that is not cancelled and agrees on the magnitude.
    """
    if report.is_observed_shaking:
        return report
    others = [one for one in event.solutions + event.former_warnings if one is not report]
    others = [one for one in others if not (one.cancelled or one.is_observed_shaking)]
    if others and not report.place and (place := next((one.place for one in others if one.place), "")):
        report = replace(report, place=place)
    if report.strike_deg is None and event.aftershock_strike_deg is not None:
        report = replace(report, strike_deg=event.aftershock_strike_deg, dip_deg=None)
    for other in others if borrow else ():
        if _agree(report, other) and (other.contours or other.rupture):
            report = replace(
                report, contours=report.contours or other.contours, rupture=report.rupture or other.rupture
            )
    return report


def _agree(one: Report, other: Report) -> bool:
    if one.magnitude is None or other.magnitude is None or other.assumed_hypocentre:
        return one.magnitude is None
    return -AGREEMENT <= round(one.magnitude - other.magnitude, 2) <= _MOST_GROWTH


def is_far_from(rupture: Rupture, report: Report) -> bool:
    """Tell whether an epicentre is too far from a rupture to be the same earthquake's."""
    return bool(rupture.distance_km(report.longitude or 0, report.latitude or 0) > 100 + (report.depth_km or 0))


def are_far_from(piece: Evidence, report: Report) -> bool:
    """Tell whether all of a piece's observations, and its grid, lie beyond any ground that a report could shake."""
    places, grid = [(one.longitude, one.latitude) for one in piece.content.observations], piece.content.grid
    places += [((grid.west + grid.east) / 2, (grid.south + grid.north) / 2)] if grid else []
    epicentre = Plane(report.longitude or 0, report.latitude or 0)
    return bool(places and epicentre.distance_km(*np.transpose(places)).min() > _FARTHEST_OBSERVED_KM)


def read_observations(path: Path) -> Evidence:
    """Read a file of observations or a ShakeMap grid, for one command's use."""
    content = read_evidence_or_layer(path)
    if not (content.observations or content.grid):
        raise QuakeshadeError(f"{path}: it holds a rupture and no observations; give it with --rupture")
    return Evidence(id=path.name, source=path.name, packed=content.pack())
