"""Find, in pages, the prices of the thing that a question asks about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from service.text.money import find_money

_ASKS = re.compile(r"\b(?:prices?|pricing|costs?|how much (?:is|are)|harga\w*|biaya|tarif)\b", re.I)


@dataclass(frozen=True)
class Price:
    amount: float
    currency: str
    text: str
    source: int
    start: int
    end: int


def asks_price(query: str) -> bool:
    return _ASKS.search(query) is not None


def find_prices(query: str, pages: Sequence[tuple[str, str, str]]) -> list[Price]:
    found = []
    for source, (_, _, text) in enumerate(pages):
        for money in find_money(text):
            start = max(text.rfind("\n", 0, money.start) + 1, money.start - 150)
            written = text[money.start : money.end]
            found.append(Price(money.amount, money.currency, written, source, start, money.end))
            if len(found) == 20:
                return found
    return found
