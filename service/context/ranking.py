"""Score every window for the question and its other phrasings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from service.context.features import measure
from service.context.matching import Floats
from service.context.material import Material, moment
from service.context.pool import Pool
from service.context.question import parse

WEIGHTS = {"own": 6, "near": 1.8, "page": 3.6, "title": 1.2, "rank": 1.5, "lead": 1.5}

# Scores are natural logarithms of odds: a bonus of 0.7 makes a window twice as likely.
_CREDIBILITY = 0.6
_RECENCY = 0.5
_HALF_LIFE_DAYS = 14
_MARKED = 2.5


@dataclass(frozen=True, slots=True)
class Ranking:
    pool: Pool
    scores: Floats
    close: NDArray[np.bool_]  # a term of the question is in the window or next to it
    on_topic: NDArray[np.bool_]  # one is anywhere in the window's source


def rank(
    materials: Sequence[Material], phrasings: Sequence[str], *, current: bool = False
) -> Ranking:
    """`current` says that the question is about current events, where newer is better."""
    languages = Counter(material.language for material in materials if material.language)
    language = max(languages, key=languages.__getitem__, default=None)
    questions = [parse(phrasing, language) for phrasing in phrasings]
    pool = Pool(materials, questions)
    close = on_topic = np.zeros(len(pool), bool)
    if not len(pool):
        return Ranking(pool, np.zeros(0), close, on_topic)

    prior = _prior(pool, current)
    each = []
    for question in questions:
        columns = measure(pool, question)
        scores = prior + sum(weight * columns[name] for name, weight in WEIGHTS.items())
        each.append((bool(columns["near"].any()), scores))
        close = close | (columns["near"] > 0)
        on_topic = on_topic | (columns["page"] + columns["title"] > 0)
    answered = [scores for matched, scores in each if matched] or [each[0][1]]
    return Ranking(pool, _share(answered), close, on_topic)


def _share(each: list[Floats]) -> Floats:
    """Every phrasing has one unit of probability to give, and its best window ties for first."""
    shares = np.array([scores - np.logaddexp.reduce(scores) for scores in each])
    merged: Floats = shares.max(axis=0)
    merged[shares.argmax(axis=1)] = merged.max()
    return merged


def _prior(pool: Pool, current: bool) -> Floats:
    """What is known of a window before its words are read. It is enough to settle near ties."""
    now = datetime.now(UTC)
    prior = np.zeros(len(pool))
    bounds = [*pool.first.tolist(), len(pool)]
    for material, first, last in zip(pool.materials, bounds, bounds[1:], strict=False):
        prior[first:last] = _CREDIBILITY * material.credibility
        if current and (published := moment(material.date_published, UTC)):
            age = max(0, (now - published).days)
            prior[first:last] += _RECENCY / (1 + age / _HALF_LIFE_DAYS)
        if material.marks and last > first:
            ends = [window.end for window in pool.windows[first:last]]
            marked = np.searchsorted(ends, material.marks, "right")
            prior[first + marked[marked < len(ends)]] += _MARKED
    return prior
