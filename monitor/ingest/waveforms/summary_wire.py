"""Version 1 of the bytes in which a summary crosses a broker and lies on disk. docs/stations.md describes them."""

import zlib
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from feeds.transports.failure import plain
from monitor.stations.summary import Motion, Summary

MOST_STATIONS = 10_000
LARGEST_UNPACKED = 4 << 20

_Column = list[Annotated[float, Field(ge=-1e12, le=1e12)] | None]


class _MotionSchema(TypedDict):
    pga_cms2: _Column
    pgv_cms: _Column
    mmi: _Column
    shindo: _Column
    china: _Column


@with_config(ConfigDict(allow_inf_nan=False, str_max_length=40))
class SummarySchema(TypedDict):
    """A summary has these keys. Each list has one value a station, which is null where nothing is measured."""

    version: Literal[1]
    time: Annotated[float, Field(ge=0, le=1e11)]
    names: Annotated[list[str], Field(min_length=1, max_length=MOST_STATIONS)]
    longitudes: list[Annotated[float, Field(ge=-180, le=180)]]
    latitudes: list[Annotated[float, Field(ge=-90, le=90)]]
    now: _MotionSchema
    peak: _MotionSchema
    latency_s: _Column
    trouble: list[Annotated[int, Field(ge=0, lt=2**16)]]
    covering: list[bool]


_SCHEMA, _ANY = TypeAdapter(SummarySchema), TypeAdapter[Any](Any)


def encode(summary: Summary) -> bytes:
    def column(values: Any, decimals: int = 4) -> list[float]:
        return np.asarray(values, float).round(decimals).tolist()

    fields = {
        "version": 1,
        "time": summary.time,
        "names": summary.names,
        "longitudes": column(summary.longitudes, 5),
        "latitudes": column(summary.latitudes, 5),
        "now": dict(zip(Motion._fields, map(column, summary.now), strict=True)),
        "peak": dict(zip(Motion._fields, map(column, summary.peak), strict=True)),
        "latency_s": column(summary.latency_s, 1),
        "trouble": summary.trouble.tolist(),
        "covering": summary.covering.tolist(),
    }
    return zlib.compress(_ANY.dump_json(fields), 1)  # It writes NaN as null.


def decode(payload: bytes) -> Summary:
    """Read a summary, or raise ValueError."""
    try:
        fields: Any = _SCHEMA.validate_json(zlib.decompressobj().decompress(payload, LARGEST_UNPACKED))
    except zlib.error:
        raise ValueError("it is not compressed with zlib") from None

    def column(values: list[Any], kind: type = np.float32) -> Any:
        if len(values) != len(fields["names"]):
            raise ValueError("its columns differ in length")
        return np.array(values, kind)

    return Summary(
        time=fields["time"],
        names=tuple(name if name.isprintable() else plain(name) for name in fields["names"]),
        longitudes=column(fields["longitudes"], float),
        latitudes=column(fields["latitudes"], float),
        now=Motion(*(column(fields["now"][name]) for name in Motion._fields)),
        peak=Motion(*(column(fields["peak"][name]) for name in Motion._fields)),
        latency_s=column(fields["latency_s"]),
        trouble=column(fields["trouble"], np.uint16),
        covering=column(fields["covering"], bool),
    )
