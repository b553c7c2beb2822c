"""Callers' rate limits, counted in windows that open with a caller's first request."""

import time
from collections import OrderedDict

from service.store.types import Rate

MAX_NAMES = 20_000


class Limiter:
    def __init__(self) -> None:
        self._windows: OrderedDict[str, tuple[int, float]] = OrderedDict()  # hits, and the end

    async def hit(self, name: str, rate: Rate) -> float | None:
        """Count a request. None admits it; a number is the seconds to wait."""
        now = time.monotonic()
        hits, end = self._windows.get(name, (0, now))
        if now >= end:
            hits, end = 0, now + rate.seconds
        self._note(name, hits + 1, end)
        return None if hits < rate.count else end - now

    def _note(self, name: str, hits: int, end: float) -> None:
        self._windows[name] = hits, end
        self._windows.move_to_end(name)
        if len(self._windows) > MAX_NAMES:
            self._windows.popitem(last=False)
