import pytest

from monitor.ui.precedence import Precedence


def test_belts_wait_for_a_reports_card_and_zones_and_no_longer():
    precedence = Precedence()
    frames = [(0, False), (0, False), (1, False), (1, True), (1, False), (1, True)]
    deferred = [
        precedence.weigh("night", known, trail, True, number / 30) for number, (known, trail) in enumerate(frames)
    ]
    assert deferred == [True, False, True, True, False, False]


@pytest.mark.parametrize(("each_frame", "live", "turns"), [(1, True, 100), (500, False, 100), (500, True, 3)])
def test_no_stream_of_news_starves_them(each_frame, live, turns):
    precedence = Precedence()
    assert (
        sum(not precedence.weigh("night", each_frame * frame, True, live, frame / 8) for frame in range(1, 401))
        // turns
        == 1
    )


@pytest.mark.parametrize("left", ["drill", "night"])
def test_the_belts_of_a_drill_or_a_rewind_go_at_once_on_return_to_the_watch(left):
    precedence = Precedence()
    assert precedence.weigh(left, 3, True, False, 0)
    assert not precedence.weigh("night", 5000, True, True, 0.03)
