"""The page's port and password, which are checked before the watch begins."""

import ipaddress
import socket
import sys
from typing import NamedTuple
from urllib.parse import urlsplit

from feeds.errors import QuakeshadeError
from feeds.transports.endpoint import Access, read_password
from monitor.config.web import WebSection

SHORTEST_PASSWORD = 12
_WAITING_CONNECTIONS = 1024


class Listener(NamedTuple):
    """A Listener is a socket that takes the page's connections, with the password, if any, that they must give."""

    socket: socket.socket
    password: str | None


def is_loopback(host: str) -> bool:
    """Tell whether a host is this machine by its spelling alone. Any other name can be made to point here."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def page_password(settings: WebSection) -> str | None:
    """Read the password. A page that other machines could reach is refused unless it has one."""
    assert settings.listen
    password = read_password(Access(password_env=settings.password_env, password_file=settings.password_file))
    if password is not None and len(password) < SHORTEST_PASSWORD:
        raise QuakeshadeError(f"the page's password needs at least {SHORTEST_PASSWORD} characters")
    hosts = [settings.listen.host, *([urlsplit(settings.url).hostname or ""] if settings.url else [])]
    if password is None and (public := next((host for host in hosts if not is_loopback(host)), None)):
        raise QuakeshadeError(
            f"other machines can reach the page at {public}, so it needs a password;"
            " set password_file or password_env in [web]"
        )
    return password


def open_listener(settings: WebSection) -> Listener:
    """Check the password, and then take the port."""
    password, address = page_password(settings), settings.listen
    assert address
    listening = socket.socket(socket.AF_INET6 if ":" in address.host else socket.AF_INET)
    try:
        if sys.platform != "win32":  # There it would let us take a port that is in use.
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listening.bind(address)
        listening.listen(_WAITING_CONNECTIONS)
    except OSError as error:
        listening.close()
        raise QuakeshadeError(f"{address}: {error.strerror}; give --web another address") from None
    return Listener(listening, password)
