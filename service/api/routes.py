"""Sluice's own routes. Each reads a request, makes one call to the gateway, and replies."""

from functools import partial

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from providers.registry import engines as all_engines
from service.api.formats import as_csv, as_markdown
from service.api.operations import Operation, gateway_of, respond
from service.api.reading import read
from service.api.streaming import WhileConnected, event_stream
from service.api.tools.routes import TOOL_OPERATIONS
from service.gateway import status
from service.models.answer import AnswerReply, AnswerRequest
from service.models.context import ContextReply, ContextRequest
from service.models.fetch import FetchReply, FetchRequest
from service.models.search import SearchReply, SearchRequest
from service.models.status import EnginesReply, Feedback, Health, UsageReply
from service.outbound import VERSION
from service.telemetry import metrics


async def search(request: Request) -> Response:
    """tldw's `perform_websearch`, over any engine. The reply says what each engine did."""
    asked = read(request, SearchRequest)
    work = partial(gateway_of(request).search, asked, request.state.caller)
    if asked.stream:
        return event_stream(work)
    reply = await work()
    if reply.error or asked.response_format == "json":
        return respond(reply)
    if asked.response_format == "markdown":
        return Response(as_markdown(reply), media_type="text/markdown")
    headers = {"Content-Disposition": 'attachment; filename="results.csv"'}
    return Response(as_csv(reply), headers=headers, media_type="text/csv")


async def fetch(request: Request) -> Response:
    """Reads up to 20 URLs as Markdown or text. A page that fails does not fail the request."""
    asked = read(request, FetchRequest)
    return respond(await gateway_of(request).fetch(asked, request.state.caller))


async def context(request: Request) -> Response:
    """Searches, reads the pages, and packs the best passages into an exact token budget."""
    asked = read(request, ContextRequest)
    work = partial(gateway_of(request).context, asked, request.state.caller)
    return event_stream(work) if asked.stream else respond(await work())


async def answer(request: Request) -> Response:
    """Answers a question from sources, with checked citations. It works without a model too."""
    asked = read(request, AnswerRequest)
    work = partial(gateway_of(request).answer, asked, request.state.caller)

    async def whole() -> Response:
        return respond(await work())

    return event_stream(work) if asked.stream else WhileConnected(whole)


async def engines(request: Request) -> Response:
    """Lists every engine with its state, and what to set where it is not configured."""
    gateway = gateway_of(request)
    return respond(
        await status.engines(gateway.searcher.router, gateway.store, request.state.caller)
    )


async def usage(request: Request) -> Response:
    """Gives the calling key's spending by UTC day and month, and its limits."""
    return respond(await status.usage(gateway_of(request).store, request.state.caller))


async def feedback(request: Request) -> Response:
    """Counts a verdict on a reply in `sluice_feedback_total`, by engine."""
    asked = read(request, Feedback)
    for name in all_engines().keys() & asked.engines or {"none"}:
        metrics.FEEDBACK.labels(name, str(asked.helpful).lower()).inc()
    return Response(status_code=204)


def _health(request: Request) -> Health:
    state = gateway_of(request).store.state
    return Health(
        status="draining" if request.state.draining.is_set() else "ok",
        redis="not_configured" if state == "memory" else state,
        version=VERSION,
    )


async def healthz(request: Request) -> Response:
    return respond(_health(request))


async def readyz(request: Request) -> Response:
    """Neither Redis nor an engine makes a replica unready: another would fare no better."""
    health = _health(request)
    return respond(health, 200 if health.status == "ok" else 503)


async def exposition(request: Request) -> Response:
    text = await run_in_threadpool(generate_latest, metrics.registry())
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


_BOTH = ("POST", "GET")
_STREAM = "text/event-stream"
_NO_ANSWER = (502, 503, 504)

OPERATIONS = [
    Operation(
        "search",
        "/search",
        search,
        "Search the web",
        _BOTH,
        SearchRequest,
        {"search_query": "how do sluice gates work"},
        SearchReply,
        ("text/markdown", "text/csv", _STREAM),
        _NO_ANSWER,
    ),
    Operation(
        "fetch",
        "/fetch",
        fetch,
        "Read pages",
        _BOTH,
        FetchRequest,
        {"urls": ["https://example.org/"]},
        FetchReply,
    ),
    Operation(
        "context",
        "/context",
        context,
        "Get cited passages inside a token budget",
        _BOTH,
        ContextRequest,
        {"query": "How do sluice gates work?", "max_tokens": 500},
        ContextReply,
        (_STREAM,),
        _NO_ANSWER,
    ),
    Operation(
        "answer",
        "/answer",
        answer,
        "Get a cited answer",
        ("POST",),
        AnswerRequest,
        {"query": "How do sluice gates work?"},
        AnswerReply,
        (_STREAM,),
        _NO_ANSWER,
    ),
    *TOOL_OPERATIONS,
    Operation("engines", "/engines", engines, "List the engines", reply=EnginesReply),
    Operation("usage", "/usage", usage, "Show this key's spending", reply=UsageReply),
    Operation("feedback", "/feedback", feedback, "Say whether a reply helped", ("POST",), Feedback),
    Operation("healthz", "/healthz", healthz, "Check that it is alive", reply=Health, public=True),
    Operation(
        "readyz",
        "/readyz",
        readyz,
        "Check that it takes requests",
        reply=Health,
        failures=(503,),
        public=True,
    ),
    Operation("metrics", "/metrics", exposition, "Prometheus metrics", other_types=("text/plain",)),
]
