"""Paid calls to one engine: leave to call, the call, the bill, and the one layer of retries."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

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
from service.search.timing import WORTH_CALLING, WORTH_WAITING, Allowance, had_fair_time
from service.search.transport import Transport
from service.store import Store
from service.store.types import Ask, Budget, Denial, Penalty, Permit
from service.telemetry import metrics, tracing

log = structlog.get_logger()

_LONGEST_PAUSE = 24 * 3600
_PARSE_IN_THREAD = 128 * 1024


class Paced(RateLimited):
    """Our own pace, and not the engine, turned the call away."""


class CoolingDown(EngineError):
    status = "cooling_down"


class CallerBudgetSpent(QuotaSpent):
    """Says nothing of the engine, or of other callers."""


class OutOfTime(TimedOut):
    """The request's deadline came before the engine had had its fair time."""


def _penalty(error: EngineError) -> Penalty | None:
    asked = error.retry_after and min(error.retry_after, _LONGEST_PAUSE)
    match error:
        case Rejected() | OutOfTime():
            return None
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


def _will_pass(denial: Denial) -> bool:
    return denial.reason == "cooling_down" and denial.detail == RateLimited.status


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


def _redacted(reply: Reply, secrets: Sequence[str]) -> Reply:
    """Vendors echo keys in odd places. In results, a very short one would match ordinary text."""
    body = reply.body
    for secret in secrets:
        if len(secret) >= (8 if reply.status == 200 else 4):
            body = body.replace(secret.encode(), b"[redacted]")
    return reply if body is reply.body else replace(reply, body=body)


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
        if min(allowance.calling, self._call.remaining() - pause) < WORTH_CALLING:
            return False
        await asyncio.sleep(pause)
        return True

    async def _admit(self, allowance: Allowance) -> Permit:
        backend, caller = self.backend, self._call.caller
        own = Budget(caller.account, caller.daily_budget, caller.monthly_budget)
        while (left := self._call.remaining()) >= WORTH_CALLING:
            if allowance.calling <= 0:
                raise TimedOut(f"no complete answer in {backend.timeout:g} s")
            max_wait, budgets = allowance.longest_wait(backend, left), (*backend.budgets, own)
            answer = await self._gate.admit(
                Ask(backend.lanes, backend.identity, backend.rate, max_wait, backend.price, budgets)
            )
            if isinstance(answer, Permit):
                if await self._queue(answer, allowance):
                    return answer
            elif _will_pass(answer) and answer.retry_after <= min(max_wait, WORTH_WAITING):
                await self._wait(max(answer.retry_after, WORTH_CALLING), allowance)
            else:
                raise _denied(answer, caller)
        raise OutOfTime("the request's time ran out first")

    async def _queue(self, permit: Permit, allowance: Allowance) -> bool:
        """Waits for the slot. False, with a refund, if the engine said "stop" meanwhile."""
        if permit.wait <= 0:
            return True
        clear = False
        try:
            await self._wait(permit.wait, allowance)
            names = (permit.ask.engine, permit.ask.lanes[permit.lane])
            clear = permit.probe or not await self._gate.cooling(names)
            return clear
        finally:
            if not clear:
                await self._gate.settle(permit, cost=0, healthy=None)

    async def _wait(self, seconds: float, allowance: Allowance) -> None:
        allowance.waiting -= seconds
        metrics.PACING_SECONDS.labels(self.backend.name).inc(seconds)
        await asyncio.sleep(seconds)

    async def _settled(
        self,
        permit: Permit,
        query: Query,
        build: Callable[[Account], Request],
        allowance: Allowance,
    ) -> tuple[Request, Page]:
        """Makes the call, and tells the store how it went, however it ends."""
        account = self.backend.accounts[permit.lane]
        # A call that we abandon, or whose answer we cannot read, is probably still billed.
        cost, healthy, penalty, reply = self.backend.price, None, None, None
        try:
            request = build(account)
            reply = _redacted(await self._send(request, allowance), self.backend.secrets)
            page = await self._parse(reply, request, query, account)
            cost, healthy = self._price(page), True
            if page.pause:
                pause = min(page.pause, _LONGEST_PAUSE)
                penalty = Penalty(
                    "pace" if pause <= WORTH_WAITING else "lane", pause, "rate_limited"
                )
            return request, page
        except EngineError as error:
            penalty = _penalty(error)
            healthy = False if penalty else None
            unread = isinstance(error, BadResponse) and reply and reply.status == 200
            cost = cost if unread or isinstance(error, TimedOut) else 0.0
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
                    reply = await self._transport.send(backend, request)
        except TimeoutError:
            kind = TimedOut if had_fair_time(backend, seconds) else OutOfTime
            raise kind(f"no complete answer in {seconds:.1f} s") from None
        finally:
            took = time.monotonic() - started
            allowance.calling -= took
            metrics.ENGINE_SECONDS.labels(backend.name).observe(took)
        backend.usual_seconds += (took - backend.usual_seconds) / 4
        return reply

    async def _parse(self, reply: Reply, request: Request, query: Query, account: Account) -> Page:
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
