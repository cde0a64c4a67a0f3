from monitor.ui.keep_awake import KeepAwake


def test_a_display_that_is_not_x11s_has_no_idle_timer_to_restart(gl):
    from pyglet.display.base import Display

    awake = KeepAwake(Display())  # Those of Windows and macOS add nothing to it that matters here.
    awake.beat(0)
    assert awake._reset_at < 0
