"""Whether Redis is in use: the first failure says no, and only a background probe says yes."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

import structlog

from service.store.address import parse_url
from service.store.config import RedisSettings
from service.store.redis.connection import Argument, RedisError
from service.store.redis.servers import Servers
from service.telemetry import metrics

PROBE_INTERVAL = 1.0
_START_SECONDS = 2.0
_VERSION = "v1"  # of everything stored: releases that disagree use different keys

log = structlog.get_logger()


class Link:
    def __init__(self, url: str, settings: RedisSettings) -> None:
        self.servers = Servers(parse_url(url), settings)
        self.prefix = f"{settings.prefix}:{_VERSION}:"
        self.up = False
        self._reported = False

    async def run(self, script: str, keys: Sequence[str], *arguments: Argument) -> Any:
        """The script's reply, or None if Redis is away. No script replies with nil."""
        if not self.up:
            return None
        started = time.perf_counter()
        try:
            reply = await self.servers.run(script, keys, *arguments)
        except RedisError as error:
            self._degrade(error)
            return None
        metrics.REDIS_SECONDS.observe(time.perf_counter() - started)
        return reply

    @contextlib.asynccontextmanager
    async def watched(self, catch_up: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """Connect, and keep probing. `catch_up` sends Redis what it missed."""
        tried = asyncio.Event()
        watcher = asyncio.create_task(self._watch(catch_up, tried))
        try:
            try:
                await asyncio.wait_for(tried.wait(), _START_SECONDS)
            except TimeoutError:
                if not self.up:
                    self._degrade(RedisError("timeout", "Redis has not answered yet"))
            yield
        finally:
            watcher.cancel()
            try:
                await asyncio.wait([watcher])
                if self.up:
                    with contextlib.suppress(RedisError):
                        await catch_up()
            finally:
                self.up, self._reported = False, True
                self.servers.close()
                metrics.REDIS_DEGRADED.set(0)

    async def check(self) -> str | None:
        try:
            if not self.up:
                await self.servers.discover()
            await self.servers.probe()
            # INFO rather than CONFIG, which hosted services forbid. An ACL may forbid this too.
            reports = [await master.send("INFO", "memory") for master in self.servers.masters()]
        except RedisError as error:
            return str(error)
        for report in reports:
            lines = report.decode().splitlines() if isinstance(report, bytes) else []
            info = dict(line.partition(":")[::2] for line in lines)
            policy = info.get("maxmemory_policy", "")
            if policy.startswith("allkeys") and info.get("maxmemory") != "0":
                return (
                    f"Redis's maxmemory-policy is {policy}, which can evict the spend counters: "
                    "set it to volatile-lru"
                )
        return None

    async def _watch(self, catch_up: Callable[[], Awaitable[None]], tried: asyncio.Event) -> None:
        while True:
            try:
                await self._probe(catch_up)
            except RedisError as error:
                self._degrade(error)
            except Exception as error:  # whatever a server answers, the probing must go on
                self._degrade(RedisError("reply", f"Redis gave an unexpected reply: {error!r}"))
            tried.set()
            await asyncio.sleep(PROBE_INTERVAL)

    async def _probe(self, catch_up: Callable[[], Awaitable[None]]) -> None:
        if self.up and await self.servers.moved():
            self._degrade(RedisError("read_only", "the Sentinels have named a new master"))
        if self.up:
            await self.servers.probe()
        else:
            await self.servers.discover()
            await self.servers.probe()
            await catch_up()
            if self._reported:
                log.info("redis_recovered")
            self.up, self._reported = True, False
            metrics.REDIS_DEGRADED.set(0)
        await catch_up()

    def _degrade(self, error: RedisError) -> None:
        metrics.REDIS_ERRORS.labels(error.cause).inc()
        self.up = False
        if not self._reported:
            self._reported = True
            metrics.REDIS_DEGRADED.set(1)
            log.warning("redis_degraded", cause=error.cause, problem=str(error))
