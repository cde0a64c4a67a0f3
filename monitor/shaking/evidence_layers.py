"""Observations in a GIS file, which is opened as a sites file is and then read as a table of observations."""

from pathlib import Path

from feeds.errors import EmptyEvidence, QuakeshadeError, UnknownEvidence
from feeds.evidence import Content
from feeds.evidence_files import read_evidence
from feeds.formats import observation_table, observed
from feeds.formats.delimited import Row
from monitor.config.site_table import site_points, site_tables
from monitor.geofiles.place_table import UNREADABLE, PlaceTable
from monitor.geofiles.positions import is_coordinate

_DOCUMENTS, _BINARY = (".geojson", ".json", ".gz", ".kml"), (".shp", ".gpkg", ".kmz", ".zip")


def read_evidence_or_layer(path: Path) -> Content:
    """Read a file of evidence, or else a GIS file whose features have an intensity or a peak."""
    try:
        return read_evidence(path)
    except QuakeshadeError as error:
        suffix, is_other = path.suffix.lower(), isinstance(error, EmptyEvidence | UnknownEvidence)
        if not (path.is_file() and (suffix in _BINARY or (is_other and suffix in _DOCUMENTS))):
            raise
        failure = error
    is_only_a_layer = suffix not in (".geojson", ".json", ".gz", ".zip")
    try:
        tables = site_tables(path, observed.MAX_OBSERVATIONS + 1)
    except (QuakeshadeError, *UNREADABLE) as error:
        raise (QuakeshadeError(f"{path}: {error}") if is_only_a_layer else failure) from None
    try:
        found = observation_table.read_sheets({table.unit: _rows(table) for table in tables})
    except UnknownEvidence as error:
        raise (UnknownEvidence(f"{path}: {error}") if is_only_a_layer else failure) from None
    except UNREADABLE as error:
        raise QuakeshadeError(f"{path}: {error}") from None
    if len(found) > observed.MAX_OBSERVATIONS:
        raise QuakeshadeError(f"{path}: {observed.TOO_MANY}")
    if not found:
        raise EmptyEvidence(f"{path}: no feature has a usable intensity or peak")
    return Content(observations=tuple(found))


def _rows(table: PlaceTable) -> list[Row]:
    """Write each feature as a row. Only a single point is an observation, so a contour is never taken for one."""
    kept = [at for at, title in enumerate(table.header) if not is_coordinate(title)]
    rows: list[Row] = [(1, ["longitude", "latitude", *(table.header[at] for at in kept)])]
    for row in table.rows:
        is_point = getattr(row.place, "geom_type", "") in ("Point", "MultiPoint")
        points = site_points(row.place)[0] if row.place is not None and is_point else []
        position = list(map(str, points[0])) if len(points) == 1 else ["", ""]
        rows.append((row.number, position + [row.cells[at] for at in kept]))
    return rows
