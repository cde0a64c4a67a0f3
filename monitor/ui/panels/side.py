"""The tabs to the right of the map."""

from imgui_bundle import imgui

from monitor.language import _, translatable
from monitor.ui import theme
from monitor.ui.desk import Desk
from monitor.ui.panels import alarm_log, feeds, layers, sites
from monitor.ui.widgets import Box, button, font, panel

WIDTH = 308
TABS = {
    translatable("Sites"): sites.draw,
    translatable("Alarms"): alarm_log.draw,
    translatable("Feeds"): feeds.draw,
    translatable("Layers"): layers.draw,
}


def draw(desk: Desk, box: Box) -> None:
    chosen = desk.preferences.tab % len(TABS)
    with panel("right", box):
        width = (imgui.get_content_region_avail().x - 3 * (len(TABS) - 1)) / len(TABS)
        with font(theme.SMALL + 1):
            for place, name in enumerate(TABS):
                if place:
                    imgui.same_line(spacing=3)
                if button(_(name), theme.ACCENT if place == chosen else None, width):
                    desk.preferences.tab = place
        imgui.begin_child(f"tab {chosen}")
        list(TABS.values())[chosen](desk)
        imgui.end_child()
