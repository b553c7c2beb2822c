"""The functions of `sluice_client`, as coroutines."""

from sluice_client import _calls
from sluice_client._transport import awaitable

__all__ = ["context", "fetch", "perform_websearch"]

perform_websearch = awaitable(_calls.perform_websearch)
fetch = awaitable(_calls.fetch)
context = awaitable(_calls.context)
