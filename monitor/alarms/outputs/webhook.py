"""Changes posted to an address."""

import asyncio

import httpx

from feeds.transports.endpoint import Endpoint
from feeds.transports.failure import Unavailable, unreachable
from feeds.transports.http import Reply
from monitor.alarms.outputs.outbox import Notify, Outbox
from monitor.alarms.wire import encode

PATIENCE_S = 10.0


class Webhook(Outbox):
    def __init__(self, endpoint: Endpoint, notify: Notify) -> None:
        # A webhook's path is often its secret.
        super().__init__(f"{endpoint.scheme}://{endpoint.authority}", notify)
        self._endpoint = endpoint

    async def _deliver(self) -> None:
        headers = {**self._endpoint.headers, "Content-Type": "application/json"}
        async with httpx.AsyncClient(verify=self._endpoint.tls or True, headers=headers, timeout=None) as client:
            while True:
                if change := await self._next():
                    self._sent(await self._post(client, encode(change)))

    async def _post(self, client: httpx.AsyncClient, body: bytes) -> str:
        """The reason, if the server will never take this. No redirect is followed, and no reply is read."""
        try:
            async with asyncio.timeout(PATIENCE_S), client.stream("POST", self._endpoint.url, content=body) as response:
                if response.is_success:
                    return ""
        except (httpx.HTTPError, TimeoutError) as error:
            raise unreachable(error) from None
        failure = Reply(response.status_code, response.headers, b"").failure()
        if isinstance(failure, Unavailable):
            raise failure
        return str(failure)
