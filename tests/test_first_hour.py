"""The first hour of docs/guide.md, through a real broker, a hub, two consoles, a notification server and a phone."""

import contextlib
import time
from dataclasses import replace

from monitor.clock import WallClock
from monitor.config import Config
from monitor.ingest.messages import Watch
from monitor.ui.console import Console
from monitor.ui.display import Display
from monitor.ui.keyboard import Keyboard
from monitor.ui.preferences import Preferences
from tests.support.command import wait_until
from tests.support.forked import ForkedIngest
from tests.support.web import PASSWORD, WebHub, wenchuan

SITES = """name,longitude,latitude,type,alarm_at,action,contact,phone
Zipingpu Dam,103.574,31.035,dam,VI,Inspect the dam,Dam control room,555-0101
Chengdu East,104.141,30.629,rail,IV,Stop the trains,Rail dispatcher,555-0102
Deyang Works,104.398,31.127,factory,IV,Stop the cranes,Works gatehouse,555-0103
Guangyuan,105.823,32.449,rail,V,Stop the trains,Rail dispatcher,555-0104
Yibin Bridge,104.651,28.772,bridge,V,<b>Close</b> the bridge,Toll office,555-0105
"""
GROUPS = """
[[alarms.group]]
name = "rail"
types = ["rail"]
addresses = ["{rail}"]

[[alarms.group]]
name = "director"
unacknowledged_s = 1
addresses = ["{director}"]
"""


class Seat(contextlib.ExitStack):
    """A console with its own store and ingest process, worked by its keys."""

    def __init__(self, gl, hub, operator):
        super().__init__()
        config = Config(
            store={"path": hub.folder / f"{operator}.sqlite"},
            sites={"file": hub.folder / "sites.csv"},
            feed=[{"name": "hub", "source": hub.broker.url("out")}],
            alarms={"sound": False},
            display={"operator": operator},
            map={"built_in": []},
        )
        self.ingest = self.enter_context(ForkedIngest(Watch(config, 86400)))
        self.console = Console(config, self.ingest, WallClock(), time.monotonic)
        self.display = Display(gl, self.console, Preferences(), in_window=False)
        self.callback(self.display.close)
        self.keyboard = Keyboard(self.display)
        self.until(lambda now: self.console.loaded and any(one.feed.endswith("/national") for one in now.health))

    def frame(self):
        self.display.make_current()
        self.console.poll()
        self.keyboard.deal()
        self.display.draw((800, 480))
        self.keyboard.seen = self.keyboard.seen.after_frame(self.console)
        assert not self.display.failures
        return self.console.situation

    def until(self, holds):
        return wait_until(lambda: holds(now := self.frame()) and now, f"the console of {self.console.operator}")

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)
        self.until(lambda _: not self.keyboard.waiting)
        for _ in range(5):
            self.frame()

    def tick(self, site, key, state):
        """Find a site and tick it. A figure that has only just changed has to be read out first."""
        self.press("Alt+F", *site, "Enter")
        self.until(lambda _: time.monotonic() - self.display.state.marked_call.changed_at > 2)
        self.press(key)
        self.until(lambda now: calls(now)[site][0] == state)


def calls(situation):
    return {one.site.name: (one.state, one.flag) for one in situation.incident.calls} if situation.incident else {}


def test_the_first_hour(gl, tmp_path, ntfy, phones):
    groups = GROUPS.format(rail=ntfy.address("rail"), director=ntfy.address("director"))
    hub = WebHub(tmp_path, SITES, PASSWORD, groups)
    publishing = f'hub = {{publish = "{hub.broker.url("out")}"}}\nweb = {{url = "{hub.url}", '
    hub.config.write_text(hub.config.read_text("utf-8").replace("web = {", publishing), "utf-8")
    with hub, Seat(gl, hub, "night") as night, Seat(gl, hub, "relief") as relief:
        phone = phones.open(hub.url, PASSWORD).live()
        phone.shows("No alarm is open", "#cards")

        # Minute 1: which sites have passed their own thresholds, and what is to be done at each.
        hub.send(first := wenchuan(magnitude=6.4))
        card = night.until(lambda now: now.incident).focus
        assert {one.site.name: one.action for one in card.passing} == {
            "Zipingpu Dam": "Inspect the dam",
            "Chengdu East": "Stop the trains",
            "Deyang Works": "Stop the cranes",
        }
        [to_rail] = wait_until(lambda: ntfy.messages("rail"), "the railway's message")
        assert all(words in to_rail.body for words in ("Chengdu East", "Stop the trains", hub.url))
        assert "Zipingpu" not in to_rail.body and "555" not in to_rail.body
        wait_until(lambda: ntfy.messages("director"), "the second group's message, since nobody has acknowledged")
        relief.until(lambda now: now.unacknowledged)
        night.press("a")
        relief.until(lambda now: now.focus.alarm.acknowledged_by == "night")

        # Minute 5: both consoles work down one list, and a revision shows who was told an older figure.
        night.tick("Chengdu East", "Alt+T", "told")
        relief.tick("Deyang Works", "Alt+N", "no answer")
        relief.tick("Zipingpu Dam", "Alt+D", "damaged")
        night.until(lambda now: calls(now) == calls(relief.frame()) and len(now.incident.made) == 3)
        hub.send(replace(first, serial=2, magnitude=7.9))
        revised = calls(night.until(lambda now: len(calls(now)) == 5))
        assert revised["Chengdu East"] == ("told", "risen") and revised["Zipingpu Dam"] == ("damaged", "risen")
        [row] = (one for one in night.frame().incident.calls if one.site.name == "Chengdu East")
        assert (row.told.who, row.figures[0].told.revision, row.figures[0].stated.revision) == ("night", 1, 2)
        wait_until(lambda: len(ntfy.messages("rail")) == 2, "the railway's second message")
        assert "Guangyuan" in ntfy.messages("rail")[1].body
        night.press("a")
        night.tick("Chengdu East", "Alt+T", "told")
        relief.until(lambda now: calls(now)["Chengdu East"] == ("told", ""))
        night.press("Alt+M", *"Road to the dam is cut", "Enter")
        night.press("Alt+B")
        assert all(words in " ".join(night.display.state.dialog.lines) for words in ("7.9", "Zipingpu Dam"))
        night.press("Esc")

        # Minute 10: the director reads three lines and a map at home. Minute 30: relief staff ask who was hit.
        phone.shows("7.9", "#summary")
        phone.shows("<b>Close</b> the bridge", "#sites")
        phone.shows("Road to the dam is cut", "#incident")
        phone.page.wait_for_selector("#shaking path", state="attached")
        phone.page.wait_for_selector("#marks .badge:has-text('VIII')")  # The dam is beside the star, among other sites.
        assert not phone.overflows() and not phone.errors and all(url.startswith(hub.url) for url in phone.requests)
        assert all(words in hub.get("/report").text for words in ("Sichuan", "Main roads", "andslide"))

        # Hour 8: a console and the hub have crashed, nothing is lost, and the next operator signs.
        before = calls(night.frame())
        night.close()
        hub.kill()
        phone.link_is("lost")
        hub.start()
        phone.live().shows("Road to the dam is cut", "#incident")
        with Seat(gl, hub, "night") as again:
            again.until(lambda now: calls(now) == before and all(one.state == "up" for one in now.health))

            def signs():
                again.press("Alt+H", *"day", "Enter", "Esc")
                return again.console.operator == "day"

            wait_until(signs, "the signature")
        signature = relief.until(lambda now: now.logbook.signature).logbook.signature
        assert (signature.who, signature.relieved) == ("day", "night")
        assert any(line.startswith("To call: Yibin Bridge") for line in signature.lines)
        assert len(ntfy.messages("rail")) == 2
