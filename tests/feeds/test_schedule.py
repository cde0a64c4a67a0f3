from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feeds.report import Report
from feeds.schedule import schedule
from tests.support.watching import numbered


def moments(*reports):
    return [(moment, reports.index(report)) for moment, report in schedule(reports)]


def test_a_record_appears_at_its_origin_and_a_warning_when_it_was_issued():
    entry = numbered(1, origin_time=100, updated_time=9000)
    warning = numbered(2, origin_time=90, updated_time=105, warning=True)
    assert moments(warning, entry) == [(100, 1), (105, 0)]


def test_revisions_come_when_they_were_made_even_from_a_file_that_runs_backwards():
    first, second = (numbered(1, origin_time=100, updated_time=time) for time in (160, 700))
    assert moments(second, first) == [(100, 1), (700, 0)]


def test_a_revision_with_an_earlier_origin_does_not_overtake():
    assert moments(numbered(1, origin_time=100), numbered(1, origin_time=99)) == [(100, 0), (100, 1)]


def test_a_new_identifier_is_still_a_revision():
    renamed = numbered(2, origin_time=100, updated_time=500, aliases=("1",))
    assert moments(numbered(1, origin_time=100, updated_time=160), renamed) == [(100, 0), (500, 1)]


@pytest.mark.parametrize("catalog", ["made-up", "another"])
def test_a_record_that_names_a_warning_follows_its_revisions(catalog):
    first, second = (numbered(1, origin_time=100, updated_time=105 + n, serial=n, warning=True) for n in (1, 2))
    entry = replace(numbered(2, origin_time=99, updated_time=400, aliases=("1",)), catalog=catalog)
    assert moments(entry, second, first) == [(106, 2), (107, 1), (400, 0)]


def test_other_aliases_do_not_delay_a_record():
    entry = numbered(2, origin_time=99, updated_time=400, aliases=("7",))
    assert moments(numbered(1, origin_time=100, updated_time=105, warning=True), entry) == [(99, 1), (105, 0)]


def test_cancellations_with_no_time_have_a_place():
    known, unknown = (Report(catalog="made-up", event_id=name, cancelled=True) for name in ("2", "3"))
    reports = numbered(1, origin_time=50), numbered(2, origin_time=100), known, unknown
    assert moments(*reports) == [(50, 3), (50, 0), (100, 1), (100, 2)]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-9, 9), st.none() | st.integers(-9, 9), st.booleans())))
def test_every_report_is_scheduled_once_and_serials_run_upwards(rows):
    reports = [
        numbered(number, origin_time=origin, updated_time=updated, warning=warning, serial=-index)
        for index, (number, origin, updated, warning) in enumerate(rows)
    ]
    timed = schedule(reports)
    assert [moment for moment, _ in timed] == sorted(moment for moment, _ in timed)
    for name in "0123":
        serials = [report.serial for _, report in timed if report.event_id == name]
        assert serials == sorted(report.serial for report in reports if report.event_id == name)
