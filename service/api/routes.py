"""Sluice's own routes. Each reads a request, makes one call to the gateway, and replies."""

from functools import partial

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from providers.registry import engines as all_engines
from service.api.formats import as_csv, as_markdown
from service.api.reading import read
from service.api.streaming import event_stream
from service.call import retry_header
from service.gateway import status
from service.gateway.calls import Gateway
from service.models.base import Output, Reply
from service.models.context import ContextRequest
from service.models.fetch import FetchRequest
from service.models.search import SearchRequest
from service.models.status import Feedback, Health
from service.outbound import VERSION
from service.telemetry import metrics


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.state.gateway
    return gateway


def respond(body: Output, status_code: int = 200) -> Response:
    headers = None
    if isinstance(body, Reply):
        status_code, headers = body.http_status, retry_header(body.retry_after)
    content = body.__pydantic_serializer__.to_json(body)
    return Response(content, status_code, headers, "application/json")


async def search(request: Request) -> Response:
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
    asked = read(request, FetchRequest)
    return respond(await gateway_of(request).fetch(asked, request.state.caller))


async def context(request: Request) -> Response:
    asked = read(request, ContextRequest)
    work = partial(gateway_of(request).context, asked, request.state.caller)
    return event_stream(work) if asked.stream else respond(await work())


async def engines(request: Request) -> Response:
    gateway = gateway_of(request)
    return respond(
        await status.engines(gateway.searcher.router, gateway.store, request.state.caller)
    )


async def usage(request: Request) -> Response:
    return respond(await status.usage(gateway_of(request).store, request.state.caller))


async def feedback(request: Request) -> Response:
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


ROUTES = [
    Route("/search", search, methods=["GET", "POST"]),
    Route("/fetch", fetch, methods=["GET", "POST"]),
    Route("/context", context, methods=["GET", "POST"]),
    Route("/engines", engines),
    Route("/usage", usage),
    Route("/feedback", feedback, methods=["POST"]),
    Route("/healthz", healthz),
    Route("/readyz", readyz),
    Route("/metrics", exposition),
]
