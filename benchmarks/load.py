"""A stand-in SearXNG and a load generator, both cheap enough to leave the server a core."""

import asyncio
import json
import random
import re
import statistics
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")


def _replies(count: int) -> list[bytes]:
    """Ten results each, with words drawn from the manual, so that no two are alike."""
    text = " ".join(path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md")))
    words, chance = re.findall(r"[A-Za-z]+", text), random.Random(0)

    def phrase(length: int, between: str = " ") -> str:
        return between.join(chance.choices(words, k=length))

    def result() -> dict[str, object]:
        return {
            "url": f"https://www.{phrase(2, '').lower()}.example/{phrase(4, '-')}",
            "title": phrase(9),
            "content": phrase(35) + ".",
            "publishedDate": chance.choice([None, "2026-03-02T00:00:00"]),
            "engine": "web",
            "engines": ["web"],
            "score": 1.0,
            "category": "general",
        }

    rest = {"answers": [], "corrections": [], "suggestions": [], "unresponsive_engines": []}
    bodies = (json.dumps({"results": [result() for _ in range(10)], **rest}) for _ in range(count))
    head = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n"
    return [(head.format(len(body)) + body).encode() for body in bodies]


class Upstream:
    def __init__(self) -> None:
        self.delay = 0.0
        self.calls = 0
        self._replies = _replies(2000)

    async def start(self) -> str:
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=2048)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                self.calls += 1
                if self.delay:
                    await asyncio.sleep(self.delay)
                writer.write(self._replies[zlib.crc32(head) % len(self._replies)])
        except (asyncio.IncompleteReadError, OSError, asyncio.CancelledError):
            writer.close()


@dataclass
class Run:
    seconds: float = 0
    errors: int = 0
    latencies: list[float] = field(default_factory=list)

    def percentile(self, which: int) -> float:
        return statistics.quantiles(self.latencies, n=100)[which - 1]


async def _caller(port: int, head: str, bodies: Iterator[dict[str, object]], run: Run) -> None:
    started = time.perf_counter()  # so that the first request's time includes connecting
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
    for values in bodies:
        body = json.dumps(values)
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        async with asyncio.timeout(120):
            reply = await reader.readuntil(b"\r\n\r\n")
            length = _LENGTH.search(reply)
            content = await reader.readexactly(int(length[1]) if length else 0)
        run.errors += not (reply.startswith(b"HTTP/1.1 200") and content.count(b'"url"') == 10)
        run.latencies.append(time.perf_counter() - started)
        started = time.perf_counter()
    writer.close()


async def drive(
    port: int, path: str, key: str, bodies: Iterator[dict[str, object]], callers: int
) -> Run:
    """Sends every body once, over `callers` connections. A good reply holds ten results."""
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    head += "Content-Type: application/json\r\n"
    run, started = Run(), time.perf_counter()
    await asyncio.gather(*(_caller(port, head, bodies, run) for _ in range(callers)))
    run.seconds = time.perf_counter() - started
    return run
