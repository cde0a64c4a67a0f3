"""Which column of a sites file holds which key of a site, and above all which holds its name."""

import difflib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from feeds.formats import values
from monitor.geofiles.place_table import PlaceRow, PlaceTable
from monitor.geofiles.positions import is_coordinate
from monitor.geofiles.vocabulary import known, title_of, words_of

_LIKE_A_THRESHOLD = re.compile("alarm|alert|thresh|trigger|umbral|^esi[kg]|报警|告警|警报|警報|阈|閾")
_COORDINATES = re.compile(
    r"[(\[]?[-+]?\d+([.,]\d+|\s*°).{0,40}|(MULTI)?(POINT|LINESTRING|POLYGON)\s*Z?\s*\(.*", re.DOTALL
)
_WORD = re.compile(r"[^\W\d_]{2}")
_CODE = re.compile(r"[\d\W_]+|[A-Z]{1,2}|[A-Za-z]{0,4}[-_]?\d[-\d]*")
_FIGURES = re.compile(r"[\d\W_]+")
_NEVER_NAMES = ("alarm_at", "action", "contact", "phone", "vs30")


class SiteColumns:
    """SiteColumns has the index of the column for each key, and says what about them is in doubt."""

    def __init__(self, table: PlaceTable, rows: Sequence[PlaceRow], read_class: Callable[[str], object]) -> None:
        self._header, self._position, self._rows = table.header, table.position, rows
        self._titles = ["vs30" if title.startswith("vs30") else title for title in map(title_of, table.header)]
        self.indices: dict[str, int] = {}
        self.notes: list[str] = []
        for key, titles in known("site").items():
            for title in (title for title in titles if title in self._titles):
                if key in ("alarm_at", "action") and self._titles.count(title) > 1:
                    raise ValueError(f"two columns are called {title}; keep one")
                # GDAL gives KML an empty Name when the names are in a field of its own.
                if key != "name" or self._cells(self._titles.index(title)):
                    self.indices.setdefault(key, self._titles.index(title))
        self._check_thresholds(read_class)
        if rows and ("name" not in self.indices or self._is_repeated_code(self._cells(self.indices["name"]))):
            self._choose_name()

    @property
    def others(self) -> list[int]:
        """List the columns that have no meaning here."""
        taken = {*self._position, *self.indices.values()}
        return [index for index in range(len(self._header)) if index not in taken]

    @property
    def doubts(self) -> list[str]:
        """Tell of the headers that were probably meant as alarm_at, if there is no such column."""
        return [
            f"the column {values.quoted(self._header[at])} sets no threshold; if it should, call it alarm_at"
            for at in (() if "alarm_at" in self.indices else self.others)
            if _is_like_a_threshold(self._titles[at])
        ]

    def _cells(self, index: int) -> list[str]:
        return [cell for row in self._rows if (cell := row.cells[index].strip())]

    def _check_thresholds(self, read_class: Callable[[str], object]) -> None:
        """Take a column for a fact if it is not called alarm_at and holds no class at all, as one in g would."""
        if (at := self.indices.get("alarm_at")) is None or self._titles[at] == "alarmat":
            return
        for cell in (cells := set(self._cells(at))):
            with suppress(ValueError):
                if read_class(cell):
                    return
        if cells:
            del self.indices["alarm_at"]

    @staticmethod
    def _is_repeated_code(cells: list[str]) -> bool:
        distinct = set(cells)
        return len(distinct) < 0.9 * len(cells) and all(_CODE.fullmatch(cell[:80]) for cell in distinct)

    def _choose_name(self) -> None:
        """Take the likeliest column for the names, and say which unless its header or the lack of others settles it."""
        stated = self.indices.pop("name", None)
        taken = {*self._position, *(self.indices.get(key) for key in _NEVER_NAMES)}
        taken.update(at for at, title in enumerate(self._titles) if _is_like_a_threshold(title))
        free = [at for at in range(len(self._header)) if at not in taken and self._cells(at)]
        ranked = sorted((rank, at) for at in free if (rank := self._rank(at)) is not None)
        if stated is not None and not (ranked and ranked[0][0][:2] <= (0, 1)):
            self.indices["name"] = stated  # Its header is all there is to go by, and rules may use these names.
            self.notes.append(f"several sites share a code in {values.quoted(self._header[stated])} as their name")
        elif ranked:
            (flaw, header_rank, _), at = ranked[0]
            self.indices["name"] = at
            rivals = [other for rank, other in ranked[1:] if rank[:2] == (flaw, header_rank)]
            if len(free) > 1 and (flaw or header_rank > 1 or rivals or stated is not None):
                self.notes.append(
                    f"the names were taken from the column {values.quoted(self._header[at])}; "
                    "to use another, call that one name"
                )
        elif free:
            self.notes.append("no column holds names, so the sites are numbered; add a column called name")

    def _rank(self, index: int) -> tuple[int, int, int] | None:
        """Rank a column as the names, the lowest first: by its flaws, its header and its repeats. None is never."""
        header, title, cells, naming = self._header[index], self._titles[index], self._cells(index), known("naming")
        words = set(words_of(header))

        def mentions(kind: str) -> bool:
            return any(word in words or (word[0] > "\u2e80" and word in title) for word in naming[kind])

        coordinates = sum(bool(_COORDINATES.fullmatch(cell)) and not _is_worded(cell) for cell in cells)
        if (
            is_coordinate(header)
            or mentions("private")
            or 2 * coordinates > len(cells)
            or self._is_repeated_code(cells)
        ):
            return None
        says_name = mentions("words") or title.endswith(naming["endings"]) or title.startswith(naming["starts"])
        header_rank = 0 if title in naming["whole"] else 1 if says_name else 2
        distinct = len(set(cells))
        flaw = 3 if mentions("others") else 2 if 2 * distinct <= len(self._rows) and header_rank == 2 else 0
        if not flaw and (all(_FIGURES.fullmatch(cell) for cell in cells) or (distinct == 1 and len(self._rows) > 1)):
            flaw = 1
        if not flaw and 2 * distinct <= len(self._rows):
            header_rank = 2
        return flaw, header_rank, -distinct if header_rank == 1 else 0


def _is_like_a_threshold(title: str) -> bool:
    return bool(_LIKE_A_THRESHOLD.search(title) or difflib.get_close_matches(title, ["alarmat"], 1, 0.75))


def _is_worded(cell: str) -> bool:
    """Tell a name such as 1.5 km Bridge from a coordinate."""
    return not cell[0].isalpha() and bool(_WORD.search(cell))
