"""HTML parsing takes time with the square of the depth, so the depth is estimated first."""

import re
from collections import Counter

from service.fetch.errors import Failed

MAX_DEPTH = 20_000

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9-]*+)[^<>]*+(?<!/)>")
# These have no content, or end where their next sibling starts.
_FLAT = re.compile(
    "a|area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|rp|rt|source|tbody"
    "|td|th|tr|track|wbr"
)


def refuse_deep(html: str) -> None:
    """Only an estimate: a page that slips past it is ended by the worker's time limit."""
    if html.count("<") <= MAX_DEPTH:
        return
    stack: list[str] = []
    still_open: Counter[str] = Counter()
    for tag in _TAG.finditer(html):
        name = tag[2].lower()
        if tag[1]:
            while still_open[name]:
                still_open[closed := stack.pop()] -= 1
                if closed == name:
                    break
        elif not _FLAT.fullmatch(name):
            stack.append(name)
            still_open[name] += 1
            if len(stack) > MAX_DEPTH:
                raise Failed("too_large", f"Elements are nested more than {MAX_DEPTH:,} deep.")
