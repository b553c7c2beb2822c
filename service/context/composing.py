"""From material to a cited context. It is all computation, and runs off the event loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from service.context import citing
from service.context.fence import BARE, DOCUMENTS, web_frame
from service.context.intent import is_current
from service.context.material import Material
from service.context.packing import Packed, pack
from service.context.prices import Price, asks_price, find_prices
from service.context.ranking import Ranking, rank
from service.models.context import Fact, Source
from service.models.fetch import Page
from service.text.tokens import count_tokens

Refine = Callable[[Ranking], Ranking]


@dataclass(frozen=True, slots=True)
class Composed:
    context: str
    tokens: int
    sources: list[Source]
    facts: list[Fact]
    warnings: list[str]


def compose(
    queries: Sequence[str],
    web: Sequence[Material],
    max_tokens: int,
    documents: Sequence[Material] = (),
    document_tokens: int = 0,
    refine: Refine = lambda ranking: ranking,
) -> Composed:
    question, current = queries[0], is_current(queries[0])
    prices: list[Price] = []
    if asks_price(question):
        prices = find_prices(question, [(m.url, m.title, m.text) for m in web])
        web = [_marked(material, index, prices) for index, material in enumerate(web)]

    own = pages = Packed()
    if documents:
        ranking = refine(rank(documents, queries, current=current))
        own = pack(ranking, question, document_tokens, DOCUMENTS)
    if web:
        ranking = refine(rank(web, queries, current=current))
        frame = web_frame(max(material.retrieved_at for material in web)[:10])
        pages = pack(ranking, question, max_tokens, frame, first_number=len(own.cited) + 1)

    context = (own.text + pages.text).rstrip()
    cited = enumerate(own.cited + pages.cited, 1)
    sources = [citing.source(number, *pair) for number, pair in cited]
    warnings = [
        f"budget_too_small: Not one passage fits in {name}, with its citation."
        for name, packed in (("document_tokens", own), ("max_tokens", pages))
        if packed.starved
    ]
    facts = citing.facts(prices, web, sources)
    return Composed(context, count_tokens(context), sources, facts, warnings)


def _marked(material: Material, index: int, prices: list[Price]) -> Material:
    own = (price for price in prices if price.source == index)
    return replace(material, marks=tuple(material.text.find(p.text, p.start) for p in own))


def focus(page: Page, material: Material, query: str, max_tokens: int) -> Page:
    packed = pack(rank([material], [query]), query, max_tokens, BARE, strict=True)
    passages = packed.cited[0][1] if packed.cited else []
    return page.model_copy(update={"text": packed.text, "passages": passages, "next_start": None})


def warm() -> None:
    """Builds the tables that the first request would otherwise wait for."""
    compose(["warm"], [Material("snippet", "Warm.")], 100)
