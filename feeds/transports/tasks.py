"""The parts of a connection run side by side, and end together."""

import asyncio
from collections.abc import Coroutine
from typing import Any


async def run_together(*coroutines: Coroutine[Any, Any, None]) -> None:
    """Run these until one fails, and raise its error. A TaskGroup could lose a cancellation that came with it."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
        await asyncio.gather(*done)
    finally:
        await _end(tasks)


async def _end(tasks: list[asyncio.Task[None]]) -> None:
    """Cancel these and see them end, even if we are cancelled meanwhile."""
    interruption = None
    # A library can swallow a cancellation that meets one of its own.
    while running := [task for task in tasks if task.cancel()]:
        try:
            await asyncio.wait(running, timeout=2)
        except asyncio.CancelledError as error:
            interruption = error
    await asyncio.gather(*tasks, return_exceptions=True)
    if interruption:
        raise interruption
