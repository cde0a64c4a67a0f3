"""This module tells an operator why a connection failed, and says how long to wait before the next."""

import logging
import os
import random
import socket
import ssl

from feeds.errors import QuakeshadeError

log = logging.getLogger(__name__)


class Unavailable(QuakeshadeError):
    """This failure may pass by itself."""

    def __init__(self, text: str, retry_after_s: float = 0.0) -> None:
        super().__init__(text)
        self.retry_after_s = retry_after_s


def unreachable(error: BaseException) -> QuakeshadeError:
    """Explain the network error that a library has wrapped."""
    cause: BaseException | None = error
    while cause:
        match cause:
            case ssl.SSLCertVerificationError():
                return QuakeshadeError(
                    f"the certificate is not trusted ({cause.verify_message}); check the host name and the CA file"
                )
            case ssl.SSLError():
                return Unavailable(f"TLS failed ({cause.reason}); check that the port speaks TLS")
            case socket.gaierror():
                return Unavailable("the host was not found; check its name and the network")
            case TimeoutError():
                return Unavailable("no answer in time; check the address and the network")
            case OSError(errno=int(number)):
                return Unavailable(f"{os.strerror(number).lower()}; check the address and that the server is running")
            case BaseExceptionGroup():
                cause = cause.exceptions[0]
            case _:
                cause = cause.__cause__ or cause.__context__
    return Unavailable("the connection broke; check the address and the network")


def explain(error: Exception) -> str:
    if isinstance(error, QuakeshadeError):
        return str(error)
    log.debug("a feed failed unexpectedly", exc_info=error)
    # The error's own text is left out: it might quote a URL with a key in it.
    return f"unexpected {type(error).__name__}"


def plain(text: str) -> str:
    """Make someone else's words one short line that cannot drive a terminal."""
    if not (text := text[:400]).isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(text.split())


class Backoff:
    """A backoff gives waits that double from half a second. Jitter keeps many consoles from returning in step."""

    def __init__(self, longest_s: float) -> None:
        self._longest_s = longest_s
        self.reset()

    def reset(self) -> None:
        self._wait_s = 0.25

    def after(self, error: BaseException, at_most_s: float | None = None) -> float:
        self._wait_s = min(2 * self._wait_s, at_most_s or self._longest_s)
        asked_s = error.retry_after_s if isinstance(error, Unavailable) else 0.0
        return max(self._wait_s * random.uniform(0.75, 1), asked_s)
