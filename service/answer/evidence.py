"""Sources and results as the model is shown them: numbered, fenced, and cut to fit."""

from collections.abc import Sequence

from service.context.fence import DOCUMENTS, GAP, Frame, web_frame
from service.context.material import Material
from service.models.context import Source
from service.models.search import Result
from service.text.tokens import count_tokens

_SNIPPET_CHARS = 400
_FRAME_TOKENS = 30


def _entry(frame: Frame, source: Source) -> str:
    material = Material(
        "page",
        "",
        title=source.title,
        url=source.url,
        retrieved_at=source.retrieved_at,
        date_published=source.date_published,
        document_id=source.document_id,
    )
    text = GAP.join(frame.body(passage.text) for passage in source.passages)
    return frame.header(source.id, material) + text


def _web(sources: Sequence[Source]) -> Frame:
    return web_frame(max((source.retrieved_at for source in sources), default="")[:10])


def show_sources(sources: Sequence[Source]) -> str:
    own = [source for source in sources if source.kind == "document"]
    web = [source for source in sources if source.kind != "document"]
    return "".join(
        frame.opening + "\n\n".join(_entry(frame, source) for source in group) + frame.closing
        for frame, group in ((DOCUMENTS, own), (_web(web), web))
        if group
    ).rstrip()


def show_results(results: Sequence[Result]) -> str:
    frame = web_frame(max(result.metadata.retrieved_at for result in results)[:10])
    entries = []
    for number, result in enumerate(results, 1):
        material = Material(
            "snippet",
            "",
            title=result.title,
            url=result.url[:200],
            retrieved_at=result.metadata.retrieved_at,
            date_published=result.metadata.date_published,
        )
        entries.append(frame.header(number, material) + frame.body(result.content[:_SNIPPET_CHARS]))
    return frame.opening + "\n\n".join(entries) + frame.closing


def numbered(sources: Sequence[Source]) -> list[Source]:
    usable = (source for source in sources if any(p.text.strip() for p in source.passages))
    return [source.model_copy(update={"id": n}) for n, source in enumerate(usable, 1)]


def fit(sources: Sequence[Source], tokens: float) -> list[Source]:
    """The best passages that fit in `tokens`. Each source's best goes first, and snippets last."""
    if count_tokens(show_sources(sources)) <= tokens:
        return list(sources)
    frame, left = _web(sources), tokens - _FRAME_TOKENS
    ranked = [
        (source.kind == "snippet", place > 0, -passage.score, source.id, index)
        for source in sources
        for place, (index, passage) in enumerate(
            sorted(enumerate(source.passages), key=lambda pair: -pair[1].score)
        )
    ]
    by_id = {source.id: source for source in sources}
    kept: dict[int, list[int]] = {}
    for *_, number, index in sorted(ranked):
        source = by_id[number]
        cost = count_tokens(GAP + frame.body(source.passages[index].text))
        if number not in kept:
            cost += count_tokens(_entry(frame, source.model_copy(update={"passages": []})))
        if cost <= left:
            left -= cost
            kept.setdefault(number, []).append(index)
    return numbered(
        [
            s.model_copy(update={"passages": [s.passages[i] for i in sorted(kept.get(s.id, []))]})
            for s in sources
        ]
    )
