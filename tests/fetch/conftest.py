from contextlib import AsyncExitStack

import pytest

from tests.fetch.reader import open_reader


@pytest.fixture
async def reader_with():
    """Opens a reader with the given settings, and closes it after the test."""
    async with AsyncExitStack() as stack:
        yield lambda **settings: stack.enter_async_context(open_reader(**settings))


@pytest.fixture
async def reader(reader_with):
    return await reader_with()
