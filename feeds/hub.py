"""A hub's topics and messages, version 1. docs/deployment.md describes them.

The broker retains each report for the length of the window, so catching up is no more than subscribing. The order of
retained messages is not defined. Reports whose order only their arrival tells therefore share a topic, on which the
last stands; for all others the store does not care. Two hubs put the same report on the same topic.
"""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter

from feeds.delivery import Health
from feeds.formats import native
from feeds.report import Report

VERSION = 1
HEARTBEAT_S = 3.0
FRESH_S = 60.0
"""A report that has waited for longer than this on its way is no longer news."""
LARGEST_BYTES = 4 << 20

_KINDS = "reports/[^/]*|hubs/[^/]+|actions/[^/]*|alarms/(?:event|feed|fault)|shelves"
_TOPIC = re.compile(f"((?:.*/)?v{VERSION})/({_KINDS})")
_STRICT = ConfigDict(allow_inf_nan=False, str_max_length=1000)


class Place(NamedTuple):
    root: str
    """With the version."""
    kind: str
    leaf: str


@dataclass(frozen=True, slots=True)
class Stamp:
    """What a hub adds to a report."""

    __pydantic_config__ = _STRICT

    hub: str
    received: Annotated[float, Field(ge=0)]
    backfill: bool


@dataclass(frozen=True, slots=True)
class Status:
    __pydantic_config__ = _STRICT

    time: Annotated[float, Field(ge=0, le=1e11)]
    feeds: Annotated[tuple[Health, ...], Field(max_length=100)]
    store: str = ""
    published: tuple[int, float] = (0, 0)
    """The place in the hub's log, and the time of receipt there, up to which the broker has its reports."""
    version: Literal[1] = 1


read_status = TypeAdapter(Status).validate_json
read_stamp = TypeAdapter(Stamp).validate_json


def versioned(topic: str) -> str:
    return f"{topic.removesuffix('/')}/v{VERSION}"


def place_of(topic: str) -> Place | None:
    found = _TOPIC.fullmatch(topic)
    return Place(found[1], *found[2].partition("/")[::2]) if found else None


def digest(*parts: object) -> str:
    """A level of a topic, whatever characters the parts hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def report_topic(root: str, report: Report) -> str:
    revision = report.serial, report.updated_time, report.cancelled, report.origin_time is None
    return f"{root}/reports/{digest(report.catalog, report.event_id, report.test, *revision)}"


def encode_report(report: Report, stamp: Stamp) -> bytes:
    return native.dumps({native.VERSION_KEY: native.VERSION, **asdict(stamp), **native.to_fields(report)}).encode()


def encode_status(status: Status) -> bytes:
    return json.dumps(asdict(status)).encode()
