"""The evidence that a window answers a question, as one column of numbers for each sign."""

import numpy as np

from service.context.matching import Floats
from service.context.pool import Pool
from service.context.question import Question


def measure(pool: Pool, question: Question) -> dict[str, Floats]:
    size, hay = len(pool), pool.haystack
    counts = np.zeros((len(hay.starts), len(question.terms)))
    for column, term in enumerate(question.terms.items()):
        counts[:, column] = np.bincount(
            hay.owners(hay.find(*term, question.language)), minlength=len(counts)
        )
    own, titles = counts[:size], counts[size:]
    frequency = (own > 0).sum(axis=0)
    idf = np.log(1 + (size - frequency + 0.5) / (frequency + 0.5))
    lengths = hay.lengths[:size]
    same = (pool.source[1:] == pool.source[:-1])[:, None]
    near = own.copy()
    near[1:] += own[:-1] * same
    near[:-1] += own[1:] * same
    bm25 = (own / (own + 0.9 * (0.6 + 0.4 * lengths / lengths.mean())[:, None])) @ idf
    around = (near / (near + 0.9)) @ idf
    around /= around.max() or 1
    best = np.zeros(len(titles))
    np.maximum.at(best, pool.source, around)
    ranks = np.array([material.rank for material in pool.materials])
    return {
        "own": bm25 / (bm25.max() or 1),
        "near": around,
        "page": best[pool.source],
        "title": ((titles > 0) @ idf / (idf.sum() or 1))[pool.source],
        "rank": 1 / (1 + ranks[pool.source]),
        "lead": 1 / (1 + (np.arange(size) - pool.first[pool.source]) / 3),
    }
