"""ISF bulletins, as the ISC and others write them."""

from pathlib import Path

import obspy
import pytest

from feeds.errors import QuakeshadeError
from feeds.files import read_catalog
from tests.support.messages import as_obspy_sees, only, solution

TEXT = (Path(__file__).parents[1] / "cases/isf_magnitude_of_prime.isf").read_text("utf-8")
OWN = "mb     5.7      204 ISC       50000012\n"


@pytest.mark.parametrize("line", ["Event 700100111 ", "Event   700100111 ", "EVENT 700100111  "])
def test_an_identifier_of_nine_digits_is_whole(line, read_saved):
    [report] = read_saved(TEXT.replace("Event 70010011 ", line))
    assert (report.event_id, report.place, report.agency) == ("700100111", "Northern Chile", "ISC")


@pytest.mark.parametrize(
    "text",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.split("\n", 2)[2],
        "BEGIN IMS1.0\nMSG_TYPE DATA\n" + TEXT,
        "<html><body><pre>\n"
        + TEXT.replace("Event 70010011", 'Event <a href="e">70010011</a>')
        + "</pre></body></html>",
        TEXT.replace("STOP", "Sta     Dist  EvAz Phase        Time\nMWC     0.73  30.0 P*       11:15:04.0\nSTOP"),
    ],
)
def test_it_reads_the_same_however_it_was_saved_or_sent(text, read_saved):
    assert read_saved(text, "feed") == [only(text)] == [only(TEXT)]


def test_the_magnitude_is_the_prime_s_own_and_a_moment_magnitude_first(read_saved, caplog):
    report = only(TEXT.replace(OWN, OWN + OWN.replace("mb     5.7", "MW     6.2")))
    assert (report.magnitude, report.magnitude_type) == (6.2, "MW")
    assert read_saved(TEXT.replace(OWN, ""))[0].magnitude is None
    assert "belong to other agencies' origins" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TEXT.replace(" (#PRIME)\n", ""), "none of the event's 2 origins"), (TEXT.replace("   0.64", " 0.64"), "shifted")],
)
def test_an_event_that_does_not_settle_its_origin_is_refused(text, cause, read_saved):
    with pytest.raises(QuakeshadeError, match=cause):
        read_saved(text)


def test_obspy_s_example_has_obspy_s_preferred_origin_and_that_origin_s_magnitude():
    path = Path(obspy.__file__).parent / "io/iaspei/tests/data/19670130012028.isf"
    [event] = obspy.read_events(path, format="IMS10BULLETIN")
    event.magnitudes = [one for one in event.magnitudes if one.origin_id == event.preferred_origin_id]
    assert len(event.magnitudes) == 1
    assert [solution(report) for report in read_catalog(path)] == [as_obspy_sees(event)]
