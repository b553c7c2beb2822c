"""Paid calls to one engine: leave to call, the call, the bill, and the one layer of retries."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import quote

import structlog

from providers.engine import Account, Page, Reply, Request
from providers.errors import (
    AuthFailed,
    BadResponse,
    Blocked,
    EngineError,
    QuotaSpent,
    RateLimited,
    Rejected,
    TimedOut,
    Unavailable,
)
from providers.query import Query
from service.call import Call, Caller
from service.search.backends import Backend
from service.search.transport import Transport
from service.store import Store
from service.store.types import Ask, Budget, Denial, Penalty, Permit
from service.telemetry import metrics, tracing

log = structlog.get_logger()

_WORTH_CALLING = 0.05  # with less time than this, a call would only cost money
_WORTH_WAITING = 5  # a longer Retry-After sets the key aside, in place of queueing
_LONGEST_PAUSE = 24 * 3600
_PARSE_IN_THREAD = 128 * 1024
_REDACTED = "[redacted]"


class Paced(RateLimited):
    """Our own pace, and not the engine, turned the call away."""


class CoolingDown(EngineError):
    status = "cooling_down"


class CallerBudgetSpent(QuotaSpent):
    """Says nothing of the engine, or of other callers."""


class OutOfTime(TimedOut):
    """The request's deadline came before the engine had had its fair time."""


@dataclass(slots=True)
class Allowance:
    """The time that an engine may still take. Queueing for the pace is counted apart."""

    calling: float
    waiting: float


def _penalty(error: EngineError) -> Penalty | None:
    asked = error.retry_after and min(error.retry_after, _LONGEST_PAUSE)
    match error:
        case Rejected() | OutOfTime():
            return None
        case RateLimited() if asked and asked <= _WORTH_WAITING:
            return Penalty("pace", asked, error.status)
        case RateLimited():
            return Penalty("lane", asked or 10, error.status)
        case QuotaSpent():
            return Penalty("lane", asked or 900, error.status)
        case AuthFailed():
            return Penalty("lane", 300, error.status)
        case Blocked():
            return Penalty("engine", max(asked or 0, 120), error.status)
        case _ if asked:
            return Penalty("engine", asked, error.status)
        case _:
            # One odd reply, or one slow query, is no reason to deny the engine to everyone.
            return Penalty("engine", 5, error.status, strikes=4)


def _denied(denial: Denial, caller: Caller) -> EngineError:
    after = denial.retry_after
    if denial.reason == "paced":
        return Paced(f"the queue for this engine's pace is {after:.1f} s long", retry_after=after)
    if denial.reason == "cooling_down":
        detail = f"set aside after {denial.detail}; next try in {math.ceil(after)} s"
        return CoolingDown(detail, retry_after=after)
    if denial.detail == caller.account:
        return CallerBudgetSpent("this key's spend cap is reached", retry_after=after)
    return QuotaSpent("the operator's spend cap for this engine is reached", retry_after=after)


def _redact(text: str, account: Account) -> str:
    if key := account.key:
        return text.replace(key, _REDACTED).replace(quote(key, safe=""), _REDACTED)
    return text


class Upstream:
    """One request's dealings with one engine."""

    def __init__(
        self, backend: Backend, call: Call, store: Store, transport: Transport, retries: int
    ) -> None:
        self.backend = backend
        self.cost = 0.0
        self._call = call
        self._gate = store.gate
        self._transport = transport
        self._retries = retries
        self._spare_keys = len(backend.accounts) - 1

    async def ask(
        self, query: Query, build: Callable[[Account], Request], allowance: Allowance
    ) -> tuple[Request, Page]:
        """The request that was answered, and its page. `build` gets the key whose turn it is."""
        failure: EngineError | None = None
        while True:
            try:
                permit = await self._admit(allowance)
            except EngineError as denial:
                # What the engine said is more use to the caller than why it is now set aside.
                raise failure or denial from None
            try:
                return await self._settled(permit, query, build, allowance)
            except EngineError as error:
                if not await self._worth_retrying(error, allowance):
                    raise
                failure = error

    async def _worth_retrying(self, error: EngineError, allowance: Allowance) -> bool:
        if isinstance(error, AuthFailed | QuotaSpent | RateLimited) and self._spare_keys:
            self._spare_keys -= 1
            return True
        if not (self._retries and isinstance(error, Unavailable | RateLimited)):
            return False
        self._retries -= 1
        pause = random.uniform(0.05, 0.15)
        allowance.calling -= pause
        if min(allowance.calling, self._call.remaining() - pause) < _WORTH_CALLING:
            return False
        await asyncio.sleep(pause)
        return True

    async def _admit(self, allowance: Allowance) -> Permit:
        backend, caller, left = self.backend, self._call.caller, self._call.remaining()
        if left < _WORTH_CALLING:
            raise OutOfTime("the request's time ran out first")
        if allowance.calling <= 0:
            raise TimedOut(f"no complete answer in {backend.timeout:g} s")
        own = Budget(caller.account, caller.daily_budget, caller.monthly_budget)
        max_wait = max(0, min(allowance.waiting, left - min(0.3, left / 4)))
        ask = Ask(
            backend.lanes,
            backend.identity,
            backend.rate,
            max_wait,
            backend.price,
            (backend.budget, own),
        )
        answer = await self._gate.admit(ask)
        if isinstance(answer, Denial):
            raise _denied(answer, caller)
        return answer

    async def _settled(
        self,
        permit: Permit,
        query: Query,
        build: Callable[[Account], Request],
        allowance: Allowance,
    ) -> tuple[Request, Page]:
        """Makes the call, and tells the store how it went, however it ends."""
        account = self.backend.accounts[permit.lane]
        cost, healthy, penalty = 0.0, None, None
        try:
            request = build(account)
            if permit.wait > 0:
                allowance.waiting -= permit.wait
                metrics.PACING_SECONDS.labels(self.backend.name).inc(permit.wait)
                await asyncio.sleep(permit.wait)
            cost = self.backend.price  # a call that we abandon is probably still billed
            page = await self._parse(await self._send(request, allowance), request, query, account)
            cost, healthy = self._price(page), True
            if page.pause:
                target = "pace" if page.pause <= _WORTH_WAITING else "lane"
                penalty = Penalty(target, min(page.pause, _LONGEST_PAUSE), RateLimited.status)  # type: ignore[arg-type]
            return request, page
        except EngineError as error:
            error.detail = _redact(error.detail, account)[:500]
            penalty = _penalty(error)
            healthy = False if penalty else None
            cost = cost if isinstance(error, TimedOut) else 0.0
            raise
        finally:
            self._charge(cost)
            await self._gate.settle(permit, cost=cost, healthy=healthy, penalty=penalty)

    async def _send(self, request: Request, allowance: Allowance) -> Reply:
        backend, started = self.backend, time.monotonic()
        seconds = min(allowance.calling, self._call.remaining())
        self._call.usage.upstream_calls += 1
        try:
            with tracing.span(f"engine {backend.name}"):
                async with asyncio.timeout(seconds):
                    return await self._transport.send(backend, request)
        except TimeoutError:
            kind = TimedOut if seconds >= backend.timeout * 0.9 else OutOfTime
            raise kind(f"no complete answer in {seconds:.1f} s") from None
        finally:
            took = time.monotonic() - started
            allowance.calling -= took
            metrics.ENGINE_SECONDS.labels(backend.name).observe(took)

    async def _parse(self, reply: Reply, request: Request, query: Query, account: Account) -> Page:
        # Vendors echo keys in odd places. A very short one would match ordinary text.
        if account.key and len(account.key) >= 8 and (key := account.key.encode()) in reply.body:
            reply = replace(reply, body=reply.body.replace(key, _REDACTED.encode()))
        parse = self.backend.engine.parse
        try:
            if len(reply.body) < _PARSE_IN_THREAD and self.backend.capabilities.transport == "http":
                return parse(reply, request, query, account)
            async with asyncio.timeout(self._call.remaining()):
                return await asyncio.to_thread(parse, reply, request, query, account)
        except EngineError:
            raise
        except TimeoutError:
            raise OutOfTime("the request's time ran out first") from None
        except Exception as error:
            log.warning("parser_failed", engine=self.backend.name, error=type(error).__name__)
            raise BadResponse("the reply is not in the expected form") from None

    def _price(self, page: Page) -> float:
        usage, (per_input, per_output) = self._call.usage, self.backend.token_prices
        usage.input_tokens += page.input_tokens
        usage.output_tokens += page.output_tokens
        # The vendor's own figure is best, unless the operator has stated another price.
        if page.cost is not None and self.backend.price == self.backend.capabilities.price:
            return page.cost
        tokens = page.input_tokens * per_input + page.output_tokens * per_output
        return page.searches * self.backend.price + tokens / 1e6

    def _charge(self, cost: float) -> None:
        if cost:
            self.cost += cost
            self._call.spend(self.backend.name, cost)
