"""Merges several ranked lists into one, by reciprocal rank."""

from collections.abc import Sequence

from service.models.search import Result
from service.text.urls import canonical

_K = 60  # the constant of the method's paper, which damps the lead of a first place


def _merge(copies: Sequence[Result]) -> Result:
    """The best-ranked copy's URL, the most relevant snippet, and every fact that any copy has."""
    if len(copies) == 1:
        return copies[0]
    best = max(copies, key=lambda r: (bool(r.content), r.metadata.relevance_score, len(r.content)))
    facts = [copy.metadata for copy in copies]
    metadata = facts[0].model_copy(
        update={
            "snippet": best.content,
            "relevance_score": best.metadata.relevance_score,
            "engines": list(dict.fromkeys(name for fact in facts for name in fact.engines)),
            "date_published": next(filter(None, (fact.date_published for fact in facts)), None),
            "author": next(filter(None, (fact.author for fact in facts)), None),
            "language": next(filter(None, (fact.language for fact in facts)), None),
        }
    )
    title = best.title or copies[0].title
    return Result(title=title, url=copies[0].url, content=best.content, metadata=metadata)


def fuse(lists: Sequence[Sequence[Result]]) -> list[Result]:
    if len(lists) == 1:
        return list(lists[0])
    ranked = [(rank, result) for results in lists for rank, result in enumerate(results, 1)]
    scores: dict[str, float] = {}
    copies: dict[str, list[Result]] = {}
    for rank, result in sorted(ranked, key=lambda pair: pair[0]):
        key = canonical(result.url)
        scores[key] = scores.get(key, 0) + 1 / (_K + rank)
        copies.setdefault(key, []).append(result)
    return [_merge(copies[key]) for key in sorted(scores, key=lambda key: -scores[key])]
