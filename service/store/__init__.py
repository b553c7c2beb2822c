"""Shared state: the cache, coalescing, pacing, cool-downs and counters, in memory or in Redis."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Literal

from service.store.cache import Cache
from service.store.config import CacheSettings, RedisSettings
from service.store.gate import Gate
from service.store.limiter import Limiter

__all__ = ["Store", "open_store"]


@dataclass(frozen=True, slots=True)
class Store:
    cache: Cache
    gate: Gate
    limiter: Limiter

    @property
    def state(self) -> Literal["memory", "ok", "degraded"]:
        return "memory"

    async def check(self) -> str | None:
        """What is wrong with Redis, in words, if anything is."""
        return None


@asynccontextmanager
async def open_store(
    redis_url: str | None, redis: RedisSettings, cache: CacheSettings
) -> AsyncIterator[Store]:
    store = Store(Cache(int(cache.memory_mb * 2**20)), Gate(), Limiter())
    try:
        yield store
    finally:
        await store.cache.close()
