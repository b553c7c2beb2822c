"""A second try for vendors that do not publish the countries and languages that they take."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from providers.draft import filters
from providers.engine import Account, Capabilities, Engine, Page, Reply, Request
from providers.errors import Rejected
from providers.query import FIELDS, Query

LOCALE = filters(
    "content_country", "geolocation", "search_lang", "output_lang", "search_result_language"
)
_ABOUT_LOCALE = re.compile(r"(?i)country|region|location|language|\b(?:gl|hl|cc|mkt)\b")


def forgiving_locale(
    capabilities: Capabilities,
    build: Callable[[Query, Account], Request],
    parse: Callable[[Reply, Request, Query, Account], Page],
) -> Engine:
    """An engine that, where a country or language is refused, asks once more without any."""

    def parse_or_retry(reply: Reply, request: Request, query: Query, account: Account) -> Page:
        try:
            return parse(reply, request, query, account)
        except Rejected as error:
            sent = request.applied & LOCALE
            if not sent or not _ABOUT_LOCALE.search(error.detail):
                raise
        unset: dict[str, Any] = {FIELDS[name]: None for name in LOCALE}
        again = build(replace(query, **unset), account)
        warning = f"filter_unsupported: {capabilities.name} refused {' or '.join(sorted(sent))}"
        return Page(then=replace(again, warnings=(*again.warnings, warning)), searches=0)

    return Engine(capabilities, build, parse_or_retry)
