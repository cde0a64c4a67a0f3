"""A record: everything that one catalogue has said under one identifier."""

import math
from dataclasses import replace

from feeds.report import Report
from monitor.store.entry import Entry

RecordId = tuple[str, str, bool]
"""Catalogue, identifier, and whether it is a test: a test message never revises or cancels a real one."""


def record_id(report: Report) -> RecordId:
    return report.catalog, report.event_id, report.test


def revision(report: Report) -> tuple[float, float]:
    """Higher is newer, as far as the format tells."""
    return (
        -math.inf if report.serial is None else report.serial,
        -math.inf if report.updated_time is None else report.updated_time,
    )


def compare(one: Report, other: Report) -> int:
    """1 if `one` is the newer revision, -1 if `other` is, and 0 if nothing tells.

    Each catalogue counts serials its own way, so between two the clock decides. Serials count there only as a last
    resort, for one sender's messages that were saved in several files.
    """
    (serial, time), (other_serial, other_time) = ours, theirs = revision(one), revision(other)
    if one.catalog == other.catalog:
        return (ours > theirs) - (ours < theirs)
    if min(time, other_time) > -math.inf and time != other_time:
        return 1 if time > other_time else -1
    if min(serial, other_serial) > -math.inf and (one.event_id, one.agency) == (other.event_id, other.agency):
        return (serial > other_serial) - (serial < other_serial)
    return 0


def _precedence(entry: Entry) -> tuple[bool, bool, tuple[float, float], int]:
    report = entry.report
    return report.origin_time is not None, not report.cancelled, revision(report), entry.seq


class Record:
    """The same whatever the order in which its entries are added. Once cancelled, it stays so."""

    __slots__ = ("cancellation", "entry", "first_received", "id", "key", "names", "report")

    def __init__(self, entry: Entry) -> None:
        self.id = record_id(entry.report)
        self.entry = entry
        """The entry whose values stand."""
        self.report = entry.report
        self.names: tuple[str, ...] = (entry.report.event_id,)
        """Its identifier, and every alias it has ever had."""
        self.key: float = math.inf
        self.first_received = math.inf
        self.cancellation: Report | None = None
        """The newest."""
        self.add(entry)

    def add(self, entry: Entry) -> None:
        report = entry.report
        if entry is not self.entry and _precedence(entry) > _precedence(self.entry):
            self.entry, self.report = entry, report
        if report.aliases:
            self.names = tuple({*self.names, *report.aliases})
        if report.origin_time is not None:
            self.key = min(self.key, entry.key)
            self.first_received = min(self.first_received, entry.received)
        if report.cancelled:
            self.cancellation = max(report, self.cancellation or report, key=revision)
        if self.cancellation and not self.report.cancelled:
            self.report = replace(self.report, cancelled=True)

    def shares_a_name(self, other: "Record") -> bool:
        return not set(self.names).isdisjoint(other.names)
