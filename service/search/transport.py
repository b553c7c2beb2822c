"""Sends an engine's request and brings back its reply, whole and of bounded size."""

import base64
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import httpx2

from providers.engine import Reply, Request
from providers.errors import BadResponse, Unavailable
from service.outbound import Outbound
from service.search.backends import Backend
from service.search.local import LocalIndex

if TYPE_CHECKING:
    from curl_cffi import AsyncSession

MAX_REPLY_BYTES = 8 * 2**20
_TOO_LARGE = f"the reply is larger than {MAX_REPLY_BYTES // 2**20} MB"
# The limit on requests in flight bounds the connections.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64)


class Transport:
    """Has no deadline of its own: callers cancel it. It keeps no cookies and follows nothing."""

    def __init__(self, outbound: Outbound, local: LocalIndex) -> None:
        self._outbound = outbound
        self._local = local
        self._headers = {"user-agent": outbound.user_agent, "accept-encoding": "gzip"}
        # A pool for each engine, since a pool's cost grows with its connections.
        self._pools: dict[str, httpx2.AsyncHTTPTransport] = {}
        self._browser: AsyncSession[Any] | None = None

    async def send(self, backend: Backend, request: Request) -> Reply:
        match backend.capabilities.transport:
            case "local":
                return await self._local.answer(request)
            case "browser":
                return await self._as_browser(request)
            case "http":
                try:
                    return await self._plainly(backend.name, request)
                except httpx2.DecodingError:
                    raise BadResponse("the reply's compression is broken") from None
                except (httpx2.TransportError, OSError) as error:
                    raise Unavailable(_cause(error)) from None

    async def _plainly(self, name: str, request: Request) -> Reply:
        if not (pool := self._pools.get(name)):
            pool = self._pools[name] = httpx2.AsyncHTTPTransport(
                verify=self._outbound.tls,
                limits=_LIMITS,
                proxy=self._outbound.proxy_for(request.url),
            )
        outgoing = httpx2.Request(
            request.method,
            request.url,
            params=request.params or None,
            headers=self._headers | {k.lower(): v for k, v in request.headers.items()},
            json=request.json,
            data=request.form,
        )
        if userinfo := outgoing.url.userinfo:
            basic = base64.b64encode(unquote(userinfo.decode()).encode()).decode()
            outgoing.headers.setdefault("authorization", f"Basic {basic}")
        response = await pool.handle_async_request(outgoing)
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise BadResponse(_TOO_LARGE)
        finally:
            await response.aclose()
        return Reply(response.status_code, bytes(body), dict(response.headers.items()))

    async def _as_browser(self, request: Request) -> Reply:
        from curl_cffi import AsyncSession, CurlError
        from curl_cffi.curl import CURL_WRITEFUNC_ERROR

        if self._browser is None:
            bundle = self._outbound.ca_bundle
            self._browser = AsyncSession(
                impersonate="chrome",
                max_clients=64,
                discard_cookies=True,
                verify=str(bundle) if bundle else True,  # type: ignore[arg-type]
            )
        body = bytearray()

        def keep(chunk: bytes) -> int:
            body.extend(chunk)
            return int(CURL_WRITEFUNC_ERROR) if len(body) > MAX_REPLY_BYTES else len(chunk)

        try:
            response = await self._browser.request(
                request.method,
                request.url,
                params=dict(request.params),
                headers=dict(request.headers),
                data=dict(request.form) if request.form else None,
                json=request.json,
                proxy=self._outbound.proxy_for(request.url),
                allow_redirects=False,
                timeout=None,
                content_callback=keep,
            )
        except CurlError as error:
            if len(body) > MAX_REPLY_BYTES:
                raise BadResponse(_TOO_LARGE) from None
            raise Unavailable(f"the connection failed (curl error {int(error.code)})") from None
        headers = {name.lower(): value or "" for name, value in response.headers.items()}
        return Reply(response.status_code, bytes(body), headers)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()
        if self._browser:
            await self._browser.close()


def _cause(error: Exception) -> str:
    """Only a failure to connect is quoted: other errors may repeat a header, and so a key."""
    if isinstance(error, httpx2.ConnectError):
        return f"could not connect: {error}"
    return f"the connection failed ({type(error).__name__})"
