"""The waveform process, as the ingest process sees it. It is started again if it dies or hangs."""

import asyncio
import logging
import pickle
import struct
from collections.abc import Callable

from feeds.delivery import Commit, Delivery, Health, Judge
from feeds.errors import QuakeshadeError
from feeds.formats.native import encode
from feeds.report import Report
from feeds.transports.failure import Backoff, explain, plain
from monitor.clock import Clock
from monitor.config import Config
from monitor.ingest.alarm_service import AlarmService
from monitor.ingest.child import start_child
from monitor.ingest.messages import Failure, Notice, Send, notify
from monitor.ingest.waveforms.roster import Inventories, seedlinks
from monitor.language import Phrase
from monitor.stations.summary import Summary

logger = logging.getLogger(__name__)

FEED = "stations"
"""The stations' warnings are logged as coming from a feed of this name."""
START_S, HUNG_S = 60.0, 10.0
"""The process may take so long over its first sign of life, and over each later one."""
STEADY_S = 10.0
"""The alarm about a process that was lost clears once its successor has lasted this long."""
LENGTH = struct.Struct("<I")
_LOGGERS = ("", "feeds", "monitor")

Output = Report | Summary | Health | Notice | Failure | logging.LogRecord | None
"""The process sends these, each pickled after its length. None is a bare sign of life."""


class Supervisor:
    """A Supervisor runs the SeedLink feeds in the waveform process, and passes on what comes of them."""

    def __init__(
        self,
        config: Config,
        clock: Clock,
        alarms: AlarmService,
        judge: Judge,
        commit: Commit,
        on_summary: Callable[[Summary], None],
        send: Send,
    ) -> None:
        feeds = {section: section.open(None) for section in config.feed}
        self._names = list(links := seedlinks(list(feeds.values())))
        Inventories(config.stations, links, None)  # A mistake in the settings ends the watch before it begins.
        sections = tuple(section for section, feed in feeds.items() if feed.name in links)
        self._config, self._clock, self._alarms = config.model_copy(update={"feed": sections}), clock, alarms
        self._judge, self._commit, self._on_summary, self._send = judge, commit, on_summary, send
        self._noticed: set[str] = set()
        self._backoff = Backoff(longest_s=10)
        self._lost = False

    async def run(self) -> None:
        """Keep a process running until cancelled."""
        for name in self._names:
            self._alarms.on_health(Health(name, "connecting", self._clock.now()))
        while True:
            try:
                await self._run_one()
            except Exception as error:  # Whatever goes wrong here, the other feeds must go on.
                self._lose(plain(explain(error)))
                await asyncio.sleep(self._backoff.after(error))

    async def _run_one(self) -> None:
        async with start_child(f"{__package__}.worker") as child:
            child.writer.write(pickle.dumps((self._config, {one: logging.getLogger(one).level for one in _LOGGERS})))
            try:
                await self._listen(child.reader)
            except (asyncio.IncompleteReadError, ConnectionError):
                raise await child.ended() from None
            except TimeoutError:
                raise QuakeshadeError("it hung") from None

    async def _listen(self, channel: asyncio.StreamReader) -> None:
        ticks = asyncio.get_running_loop().time
        first, patience_s, waited_s = None, START_S, 0.0
        while True:
            began = ticks()
            async with asyncio.timeout(patience_s - waited_s):
                [length] = LENGTH.unpack(await channel.readexactly(LENGTH.size))
                output: Output = pickle.loads(await channel.readexactly(length))
            # A feed's health shows only that the sockets are being read, and not that anything is being measured.
            waited_s += ticks() - began
            if output is None or isinstance(output, Summary):
                first, patience_s, waited_s = first or ticks(), HUNG_S, 0.0
                if self._lost and ticks() - first >= STEADY_S:
                    self._lost = False
                    self._backoff.reset()
                    self._alarms.set_failure(FEED, "")
            await self._pass_on(output)

    async def _pass_on(self, output: Output) -> None:
        if isinstance(output, Report):
            deliveries = [Delivery(FEED, encode(output), (output,), arrived=self._clock.now())]
            self._commit(deliveries)
            await self._judge(deliveries)
        elif isinstance(output, Summary):
            self._on_summary(output)
        elif isinstance(output, Health):
            self._alarms.on_health(output)
        elif isinstance(output, Notice):
            (self._noticed.add if output.text else self._noticed.discard)(output.subject)
            notify(self._send, output.subject, output.text)
        elif isinstance(output, logging.LogRecord):
            logging.getLogger(output.name).handle(output)
        elif isinstance(output, Failure):
            raise QuakeshadeError(output.text)

    def _lose(self, cause: str) -> None:
        text = Phrase("No station is being measured; the waveform process is being started again ({})", cause)
        logger.error("%s", text)
        self._lost = True
        self._alarms.set_failure(FEED, text)
        for name in self._names:
            self._alarms.on_health(
                Health(name, "down", self._clock.now(), "the waveform process is lost", covered=True)
            )
        while self._noticed:
            self._send([Notice(self._noticed.pop(), "")])
