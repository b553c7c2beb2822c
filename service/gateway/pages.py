"""`fetch_pages`: the first results that can be read."""

import asyncio
import time
from collections.abc import Sequence

from service.call import Call
from service.fetch.fetcher import Fetcher, window
from service.models.fetch import Page
from service.models.search import SearchRequest
from service.text.sites import Sites

_PATIENCE = 2.5  # seconds after which a later result may take a slow page's place


async def first_pages(
    fetcher: Fetcher, urls: Sequence[str], request: SearchRequest, call: Call
) -> tuple[list[Page], list[str]]:
    """The pages in the results' order, and a warning for each one that was passed over."""
    wanted, blacklist = request.fetch_pages, Sites(request.site_blacklist)
    patience = min(_PATIENCE, call.remaining() / 2)
    due: dict[asyncio.Task[Page], float] = {}
    try:
        while True:
            now = time.monotonic()
            read = [task for task in due if task.done() and task.result().text]
            running = [task for task in due if not task.done()]
            prompt = [due[task] for task in running if due[task] > now]
            if len(read) + len(prompt) < wanted and len(due) < len(urls) and call.remaining():
                reading = fetcher.read(
                    urls[len(due)], call, cache=request.cache, blacklist=blacklist
                )
                due[asyncio.create_task(reading)] = now + patience
            elif running and len(read) < wanted:
                timeout = min(prompt) - now if prompt else None
                await asyncio.wait(running, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
            else:
                break
        kept = read[:wanted]
        tried = list(due) if len(kept) < wanted else list(due)[: list(due).index(kept[-1])]
        skipped = [
            f"page_skipped: {url}: {_cause(task)}"
            for url, task in zip(urls, tried, strict=False)
            if task not in kept
        ]
        return [window(task.result(), 0, request.max_chars) for task in kept], skipped
    finally:
        for task in due:
            task.cancel()


def _cause(task: asyncio.Task[Page]) -> str:
    if not task.done():
        return "timeout"
    error = task.result().error
    return error.code if error else "no_content"
