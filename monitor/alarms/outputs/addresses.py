"""From an [[alarms.output]] table to its output."""

from feeds.errors import QuakeshadeError
from feeds.transports.endpoint import read_endpoint, shown
from monitor.alarms.outputs.mqtt import Mqtt
from monitor.alarms.outputs.outbox import Notify, Outbox
from monitor.alarms.outputs.webhook import Webhook
from monitor.config.alarms import OutputSection

_KINDS: dict[str, type[Mqtt | Webhook]] = {"mqtt": Mqtt, "mqtts": Mqtt, "http": Webhook, "https": Webhook}


def open_output(section: OutputSection, notify: Notify) -> Outbox:
    """Checks the address. Nothing is contacted."""
    if not (kind := _KINDS.get(section.url.strip().partition("://")[0].lower())):
        raise QuakeshadeError(f"{shown(section.url)}: no such output; give mqtt[s]://host/topic or http[s]://host/path")
    return kind(read_endpoint(section.url, section.access), notify)
