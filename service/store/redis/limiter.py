"""Callers' rate limits, counted once for the fleet."""

import math
import time

from service.store.limiter import Limiter
from service.store.redis.link import Link
from service.store.types import Rate


class SharedLimiter(Limiter):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    async def hit(self, name: str, rate: Rate) -> float | None:
        key = f"{self._link.prefix}limit:{{{name}}}"
        reply: list[int] | None = await self._link.run("hit", [key], math.ceil(rate.seconds * 1000))
        if reply is None:
            return await super().hit(name, rate)
        hits, left = reply[0], reply[1] / 1000
        self._note(name, hits, time.monotonic() + left)  # where an outage would go on from
        return None if hits <= rate.count else left
