"""Turn a page's labelled text into a label for each of its blocks."""

import re
from collections import Counter

import numpy as np
from numpy.typing import NDArray

_WORD = re.compile(r"[^\W_]+")
_SPAN = 3


def label_blocks(words: list[list[str]], truth: str) -> NDArray[np.float64]:
    """The share of each block's words that is in the labelled text.

    Each stretch of that text is claimed once, by the block whose surroundings match it best, so a
    menu entry does not inherit the label of the heading that it repeats.
    """
    wanted = split_words(truth)
    lines = {tuple(split_words(line)) for line in truth.splitlines()}
    unclaimed = Counter(gram for n in range(1, _SPAN + 1) for gram in _grams(wanted, n))
    support = _support(words, set(_grams(wanted, _SPAN)))
    labels = np.zeros(len(words))
    for index in np.argsort(-support, kind="stable"):
        own = words[index]
        if not own or (len(own) < _SPAN and support[index] < 0.2 and tuple(own) not in lines):
            continue
        grams = _grams(own, min(len(own), _SPAN))
        found = Counter(grams) & Counter({gram: unclaimed[gram] for gram in grams})
        share = found.total() / len(grams)
        if share > 0.3:
            unclaimed.subtract(found)
            labels[index] = min(1.0, share * 1.1)
    return labels


def _support(blocks: list[list[str]], known: set[tuple[str, ...]]) -> NDArray[np.float64]:
    """How much of each block, with a few words on each side, reads as the labelled text does."""
    stream = [word for block in blocks for word in block]
    hits = np.cumsum([0, *(gram in known for gram in _grams(stream, _SPAN))])
    sizes = np.array([len(block) for block in blocks])
    ends = np.cumsum(sizes)
    start = np.clip(ends - sizes - _SPAN, 0, len(hits) - 1)
    end = np.clip(ends + 1, 0, len(hits) - 1)
    return (hits[end] - hits[start]) / np.maximum(end - start, 1)


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _grams(words: list[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[offset:] for offset in range(n)), strict=False))
