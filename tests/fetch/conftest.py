import socket
from contextlib import AsyncExitStack, suppress
from ipaddress import ip_address

import pytest

from tests.fetch.reader import open_reader
from tests.support.web import Web


@pytest.fixture
async def reader_with():
    """Opens a reader with the given settings, and closes it after the test."""
    async with AsyncExitStack() as stack:
        yield lambda **settings: stack.enter_async_context(open_reader(**settings))


@pytest.fixture
async def reader(reader_with):
    return await reader_with()


@pytest.fixture
def other():
    """A second server, on a loopback address that the readers here do not allow."""
    server = Web(host="127.0.0.2")
    yield server
    server.close()


@pytest.fixture
def dns(monkeypatch):
    """Names and their addresses, for the test to fill. No other name resolves.

    A function in place of the addresses gives a new answer at each lookup.
    """
    names = {}
    real = socket.getaddrinfo

    def getaddrinfo(host, port, *args, **options):
        with suppress(ValueError):
            return real(str(ip_address(host)), port, *args, **options)
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "unknown name")
        addresses = names[host]() if callable(names[host]) else names[host]
        return [entry for address in addresses for entry in real(address, port, *args, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return names
