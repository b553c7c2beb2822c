"""Search, fetch and cited context from a Sluice gateway. Errors are returned, never raised.

The gateway is found by `SLUICE_URL` and `SLUICE_API_KEY`. `sluice_client.aio` has the same
functions as coroutines.
"""

from sluice_client import _calls
from sluice_client._transport import blocking
from sluice_client.replies import ContextReply, FetchReply, SearchReply

__all__ = ["ContextReply", "FetchReply", "SearchReply", "context", "fetch", "perform_websearch"]

perform_websearch = blocking(_calls.perform_websearch)
fetch = blocking(_calls.fetch)
context = blocking(_calls.context)
