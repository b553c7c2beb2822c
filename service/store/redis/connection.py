"""One pipelined connection to one server, shared by every caller in the process.

There is no pool to exhaust, and the commands of one turn of the loop go out in one write.
"""

import asyncio
import ssl
from collections import deque
from typing import Any, cast

import hiredis

from service.store.address import Node

Argument = str | bytes | int | float

# Redis runs all that it has read before it answers any of it, and holds the replies in memory.
# So a burst for large pages, sent whole, would look like silence.
_WINDOW = 128
_TICKS = 5  # in one timeout
_CONNECT_SECONDS = 1.0  # added to the first commands' timeout, for DNS, TCP and TLS
# Moving data takes time that is no fault of the server's. Both are in bytes a second.
_UPLOAD = 4_000_000  # the speed that unanswered commands are given time for
_DOWNLOAD = 1_000_000  # replies that flow this fast stop the clock

_REFUSALS = {
    "NOAUTH": ("auth", "wants a password, and has not been given the right one"),
    "NOPERM": ("auth", "denies this user a command or a key that Sluice needs"),
    "OOM": ("full", "is full: raise maxmemory, or set maxmemory-policy to volatile-lru"),
    "READONLY": ("read_only", "is a read-only replica"),
    "MOVED": ("reply", "is part of a cluster: use a redis+cluster:// URL"),
}


class RedisError(Exception):
    """Redis did not do what was asked. `cause` labels the metric."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Connection(asyncio.Protocol):
    """Takes commands at once, and connects meanwhile. Once it has failed it stays failed."""

    def __init__(self, node: Node, tls: ssl.SSLContext | None, timeout: float) -> None:
        host, port = node
        self.name = f"Redis at {host}:{port}" if port else f"Redis at {host}"
        self.failure: RedisError | None = None
        self._loop = asyncio.get_running_loop()
        self._reader = hiredis.Reader()
        self._transport: asyncio.Transport | None = None
        self._queued: deque[tuple[asyncio.Future[Any], bytes]] = deque()
        self._unsent: list[bytes] = []  # pending commands that wait for the transport
        self._pending: deque[tuple[asyncio.Future[Any], float, int]] = deque()  # reply, due, size
        self._backlog = 0
        self._timeout = timeout
        # Timeouts run on a clock of our own, which gains one tick however late the tick comes.
        # So a busy loop, which has not looked at the socket, is never taken for a silent server.
        self._clock = 0.0
        self._allowance = timeout + _CONNECT_SECONDS
        self._received = 0
        self._ticker: asyncio.TimerHandle | None = None
        self._opening = asyncio.create_task(self._open(host, port, tls))

    def send(self, *command: Argument) -> asyncio.Future[Any]:
        """The reply, which is a hiredis.ReplyError if the server refused."""
        if self.failure:
            raise RedisError(self.failure.cause, str(self.failure))
        packed: bytes = hiredis.pack_command(command)  # type: ignore[arg-type]
        if not self._queued:
            self._loop.call_soon(self._flush)
        reply = self._loop.create_future()
        self._queued.append((reply, packed))
        return reply

    async def ask(self, *command: Argument) -> Any:
        reply = await self.send(*command)
        if isinstance(reply, hiredis.ReplyError):
            raise self.refusal(reply)
        return reply

    def prepare(self, *command: Argument, required: bool = True) -> None:
        """Send a command of the handshake. If a required one is refused, the connection fails."""

        def check(reply: asyncio.Future[Any]) -> None:
            if reply.exception() or not required:
                return
            if isinstance(error := reply.result(), hiredis.ReplyError):
                # A reply to AUTH is never quoted: "unknown command" repeats the arguments.
                refused = RedisError("auth", f"{self.name} refused the password")
                self._fail(refused if command[0] == "AUTH" else self.refusal(error))

        self.send(*command).add_done_callback(check)

    def refusal(self, error: hiredis.ReplyError) -> RedisError:
        code = str(error).partition(" ")[0]
        cause, words = _REFUSALS.get(code, ("reply", f"answered: {error!s:.200}"))
        return self.failure or RedisError(cause, f"{self.name} {words}")

    def close(self) -> None:
        self._flush()
        self._lost("the connection was closed")

    async def _open(self, host: str, port: int, tls: ssl.SSLContext | None) -> None:
        try:
            if port:
                await self._loop.create_connection(lambda: self, host, port, ssl=tls)
            else:
                await self._loop.create_unix_connection(lambda: self, host)
        except (OSError, UnicodeError) as error:
            self._lost(str(error) or type(error).__name__)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self.failure:
            self._transport.abort()
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost(str(exc or "it closed the connection"))

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        self._allowance = self._timeout
        self._reader.feed(data)
        try:
            while (value := self._reader.gets()) is not False:
                reply, _, size = self._pending.popleft()
                self._backlog -= size
                if not reply.cancelled():
                    reply.set_result(value)
        except (hiredis.ProtocolError, IndexError):
            self._fail(RedisError("reply", f"{self.name} does not speak the Redis protocol"))
        self._flush()

    def _flush(self) -> None:
        while self._queued and len(self._pending) < _WINDOW:
            reply, packed = self._queued.popleft()
            self._unsent.append(packed)
            self._backlog += len(packed)
            due = self._clock + self._allowance + self._backlog / _UPLOAD
            self._pending.append((reply, due, len(packed)))
        if self._pending and self._ticker is None:
            self._received = 0
            self._ticker = self._loop.call_later(self._timeout / _TICKS, self._tick)
        if self._unsent and self._transport and not self._transport.is_closing():
            self._transport.write(b"".join(self._unsent))
            self._unsent.clear()

    def _tick(self) -> None:
        self._ticker = None
        if not self._pending:
            return
        tick = self._timeout / _TICKS
        self._clock += max(tick - self._received / _DOWNLOAD, 0)
        self._received = 0
        if self._clock > self._pending[0][1]:
            words = f"{self.name} is unreachable: no answer in {self._timeout:g} s"
            self._fail(RedisError("timeout", words))
        else:
            self._ticker = self._loop.call_later(tick, self._tick)

    def _lost(self, why: str) -> None:
        self._fail(RedisError("unreachable", f"{self.name} is unreachable: {why}"))

    def _fail(self, failure: RedisError) -> None:
        if self.failure:
            return
        self.failure = failure
        self._opening.cancel()
        self._unsent.clear()
        if self._transport:
            self._transport.abort()
        for reply in [sent[0] for sent in self._pending] + [held[0] for held in self._queued]:
            if not reply.cancelled():
                reply.set_exception(RedisError(failure.cause, str(failure)))
        self._pending.clear()
        self._queued.clear()
