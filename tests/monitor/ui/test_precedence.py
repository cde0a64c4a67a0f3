import pytest

from monitor.ui.precedence import Precedence


def test_belts_wait_for_a_reports_card_and_zones_and_no_longer():
    precedence = Precedence()
    frames = [(0, False), (0, False), (1, False), (1, True), (1, False), (1, True)]
    deferred = [precedence.weigh(known, trail, True, number / 30) for number, (known, trail) in enumerate(frames)]
    assert deferred == [True, False, True, True, False, False]


@pytest.mark.parametrize(("each_frame", "live", "turns"), [(1, True, 100), (500, False, 100), (500, True, 3)])
def test_no_stream_of_news_starves_them(each_frame, live, turns):
    precedence = Precedence()
    assert sum(not precedence.weigh(each_frame * frame, True, live, frame / 8) for frame in range(1, 401)) // turns == 1
