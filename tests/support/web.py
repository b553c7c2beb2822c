"""A loopback stand-in for the web: engines and pages, with switches for every fault."""

import asyncio
import contextlib
import inspect
import json as jsonlib
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    """A request as it arrived. `target` is the raw request target; header names are lower case."""

    method: str
    target: str
    headers: dict
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def json(self):
        return jsonlib.loads(self.body)


@dataclass
class Send:
    """What to answer. `chunks`, a plain or async iterable of bytes, is sent chunked."""

    body: bytes | str = b""
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict | list = field(default_factory=dict)
    json: object = None
    chunks: object = None
    delay: float = 0  # seconds before the first byte
    drip: float = 0  # seconds between the body's bytes
    hang: bool = False
    reset: bool = False
    redirect: str | None = None


class Web:
    """Serves on its own thread, so that plain and async tests and other processes can call it."""

    def __init__(self, host="127.0.0.1", ssl=None):
        self.seen = []
        self._routes = {}
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(
            asyncio.start_server(self._connection, host, 0, ssl=ssl, backlog=2048, limit=2**20)
        )
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'https' if ssl else 'http'}://{host}:{self.port}"
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def on(self, path, answer=b"", **options):
        """Answer `path` (a trailing `*` matches any rest), and return its URL.

        `answer` is a body, with `Send`'s options; a `Send`; a list of them, whose last repeats;
        or a plain or async function from `Seen` to `Send`.
        """
        self._routes[path] = Send(answer, **options) if isinstance(answer, str | bytes) else answer
        return self.url + path.rstrip("*")

    def calls(self, prefix=""):
        return [seen for seen in self.seen if seen.path.startswith(prefix)]

    def close(self):
        async def stop():
            self._server.close()
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(stop(), self._loop).result(10)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(10)
        self._loop.close()

    async def _answer(self, seen):
        answer = self._routes.get(seen.path)
        for path in sorted(self._routes, key=len, reverse=True):
            if answer is None and path.endswith("*") and seen.path.startswith(path[:-1]):
                answer = self._routes[path]
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        if callable(answer):
            answer = answer(seen)
        if inspect.isawaitable(answer):
            answer = await answer
        return answer or Send("Not found", status=404, type="text/plain")

    async def _connection(self, reader, writer):
        ended = (OSError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.suppress(*ended), contextlib.closing(writer):
            while True:
                seen = await _read(reader)
                self.seen.append(seen)
                send = await self._answer(seen)
                await asyncio.sleep(send.delay)
                if send.hang:
                    await reader.read()
                    return
                if send.reset:
                    linger = struct.pack("ii", 1, 0)
                    sock = writer.get_extra_info("socket")
                    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                    return
                await _write(writer, send)


async def _read(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    method, target, _ = first.split(" ")
    headers = {k.lower(): v.strip() for k, _, v in (line.partition(":") for line in lines)}
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Seen(method, target, headers, body)


def _head(send, length):
    status = 302 if send.redirect and send.status == 200 else send.status
    headers = list(send.headers.items() if isinstance(send.headers, dict) else send.headers)
    if send.redirect:
        headers.append(("Location", send.redirect))
    if content_type := "application/json" if send.json is not None else send.type:
        headers.append(("Content-Type", content_type))
    chunked = send.chunks is not None
    headers.append(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", length))
    phrase = HTTPStatus(status).phrase if status in list(HTTPStatus) else "Status"
    lines = [f"HTTP/1.1 {status} {phrase}", *(f"{k}: {v}" for k, v in headers), "", ""]
    return "\r\n".join(lines).encode()


async def _each(chunks):
    if hasattr(chunks, "__aiter__"):
        async for chunk in chunks:
            yield chunk
    else:
        for chunk in chunks:
            yield chunk


async def _write(writer, send):
    body = send.body if send.json is None else jsonlib.dumps(send.json)
    body = body.encode() if isinstance(body, str) else body
    head = _head(send, len(body))
    if send.chunks is not None:
        writer.write(head)
        async for chunk in _each(send.chunks):
            writer.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            await writer.drain()
        writer.write(b"0\r\n\r\n")
    elif send.drip:
        writer.write(head)
        for index in range(len(body)):
            writer.write(body[index : index + 1])
            await writer.drain()
            await asyncio.sleep(send.drip)
    else:
        writer.write(head + body)
    await writer.drain()
