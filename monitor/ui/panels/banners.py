"""What must not be missed, across the top of the map: blindness, faults, shelves, prompts and the drill's marks."""

from collections.abc import Iterator

from monitor.language import _
from monitor.ui import theme, words
from monitor.ui.desk import Desk
from monitor.ui.panels.alarm_log import shelf_words
from monitor.ui.widgets import Box, fill, fitted, outline, width_of, write

_HEIGHT, _MOST = 26, 5


def _messages(desk: Desk) -> Iterator[tuple[str, theme.Colour]]:
    console, situation = desk.console, desk.situation
    if console.stalled:
        yield _("BLIND: the ingest process does not answer. Restart Quakeshade."), theme.DANGER
    if console.watching and console.mode != "live":
        waiting = console.real_alarms_waiting
        real = (
            _("{} real alarms are unacknowledged.").format(waiting)
            if waiting
            else _("The live watch goes on underneath.")
        )
        yield (
            f"{_('DRILL') if console.drill else _('REWOUND')}. {real}",
            theme.DANGER if waiting else theme.MODE[console.mode],
        )
    blind = [feed for feed in situation.health if feed.state == "down"]
    if blind:
        names, since = (
            ", ".join(feed.feed for feed in blind),
            words.recent(min(feed.since for feed in blind), situation.now),
        )
        yield _("BLIND since {time} UTC: {feeds}").format(time=since, feeds=names), theme.DANGER
    faults = [console.fault, *desk.faults.values(), *(layer.fault for layer in desk.map.scene.layers.layers)]
    yield from ((fault, theme.DANGER) for fault in faults if fault)
    yield from ((words_, theme.TEXT) for words_ in (desk.tool and desk.tool.prompt, console.notice) if words_)
    yield from ((shelf_words(shelf), theme.CAUTION) for shelf in situation.shelves)
    if console.mode == "live" and console.alarm_region.corners:
        yield _("Alarm region: M {:g} and above").format(console.alarm_region.magnitude), theme.DIM
    if desk.map.show_volumes:
        scene, pattern = desk.map.scene, _("Built so far: {:,} volumes, {:,} sequences, {:,} activity tiles")
        built = sum(cache.counters.built for cache in scene.caches)
        yield pattern.format(built, scene.belts.counters.sequences, scene.belts.counters.tiles), theme.DIM
    if not desk.preferences.panels and (card := situation.focus) and card.alarm:
        yield f"{card.tag}  {card.alarm.text}", theme.PRIORITY[card.alarm.priority]


def draw(desk: Desk) -> list[Box]:
    """Gives the room that it took."""
    area, taken = desk.map_box, list[Box]()
    if desk.console.mode == "drill":
        write(
            (area.x + area.width / 2, area.y + area.height * 0.12), _("DRILL"), (*theme.DRILL[:3], 0.22), 120, True, 0.5
        )
    if desk.console.mode == "drill" or (desk.console.watching and desk.console.mode == "replay"):
        outline(Box(area.x + 2, area.y + 2, area.width - 4, area.height - 4), theme.MODE[desk.console.mode], 5, 0)
    for message, colour in list(_messages(desk))[:_MOST]:
        shown = fitted(message, area.width - 44, bold=True)
        box = Box(area.x + 10, area.y + 10 + len(taken) * (_HEIGHT + 4), width_of(shown, bold=True) + 24, _HEIGHT)
        fill(box, colour)
        write((box.x + 12, box.y + 5), shown, theme.INK, bold=True)
        taken.append(box)
    return taken
