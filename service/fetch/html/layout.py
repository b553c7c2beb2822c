"""The shape of a page as arrays: which runs of blocks share a container."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from service.fetch.html.page import Element, Page

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Values = TypeVar("Values", Floats, Ints)

_NAME = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}|h[1-6]")
_DIGITS = re.compile(r"\d+")
_NAMING = frozenset({"id", "role", "itemprop", "itemtype", "aria-label", "data-testid"})
_MAX_NAME = 200


@dataclass(frozen=True, slots=True)
class Layout:
    """A tree of groups. Nested elements that hold the same blocks are one group; 0 is the page.

    Parents precede their children, and a group's blocks are `start` up to `end`.
    """

    parent: Ints
    start: Ints
    end: Ints
    depth: Ints
    path: Ints  # equal for groups that are reached through the same tags and classes
    tag_path: Ints  # the same, through tags alone
    group: Ints  # of each block
    names: Ints  # hashed tags and the words of classes and ids...
    named: Ints  # ...and the group that each belongs to, ascending

    def total(self, values: Floats) -> Floats:
        """Sum a value (or rows of values) of the blocks over each group."""
        sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
        np.cumsum(values, axis=-1, out=sums[..., 1:])
        return sums[..., self.end] - sums[..., self.start]

    def inherit(self, values: Values, combine: np.ufunc) -> Values:
        """Combine each group's value with those of its ancestors, in log(depth) steps."""
        values, up = values.copy(), self.parent
        values[0] = 0
        while up.any():
            values, up = combine(values, values[up]), up[up]
        return values

    def nearest(self, wanted: NDArray[np.bool_]) -> Ints:
        """For each block, the innermost wanted group around it; the page if there is none."""
        found = np.where(wanted, np.arange(len(wanted)), self.parent)
        while not np.array_equal(further := found[found], found):
            found = further
        return found[self.group]

    def outermost(self, wanted: NDArray[np.bool_]) -> Ints:
        """For each block, the last group reached by going up through wanted ones."""
        return self.nearest(~wanted[self.parent])


def lay_out(page: Page) -> Layout:
    elements = page.elements
    start, end = _extents(page)
    group_of = [0] * len(elements)
    # Each row: parent, start, end, depth, path, tag path.
    rows = [[0, 0, len(page.blocks), 0, 0, 0]]
    names: list[int] = []
    named: list[int] = []
    counts: list[int] = []
    for index, element in enumerate(elements):
        if not end[index] or not index:
            continue
        group = group_of[element.parent]
        row = rows[group]
        if start[index] != row[1] or end[index] != row[2]:
            row = [group, start[index], end[index], row[3] + 1, row[4], row[5]]
            group = len(rows)
            rows.append(row)
        group_of[index] = group
        tag, kind, words = _describe(element)
        row[4] = (row[4] * 1000003 + kind) & 0xFFFFFFFFFF
        row[5] = (row[5] * 1000003 + tag) & 0xFFFFFFFFFF
        names += words
        named.append(group)
        counts.append(len(words))
    parent, first, last, depth, path, tag_path = np.array(rows, np.int64).T.copy()
    pairs = np.sort(
        np.repeat(np.array(named, np.int64), counts) << 32
        | np.fromiter(names, np.int64, len(names))
    )
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    groups = np.array([group_of[block.element] for block in page.blocks], np.int64)
    return Layout(
        parent, first, last, depth, path, tag_path, groups, pairs & 0xFFFFFFFF, pairs >> 32
    )


def _extents(page: Page) -> tuple[list[int], list[int]]:
    elements = page.elements
    start, end = [len(page.blocks)] * len(elements), [0] * len(elements)
    for position, block in enumerate(page.blocks):
        if not end[block.element]:
            start[block.element] = position
        end[block.element] = position + 1
    for index in range(len(elements) - 1, 0, -1):
        if end[index]:
            parent = elements[index].parent
            if start[index] < start[parent]:
                start[parent] = start[index]
            if end[index] > end[parent]:
                end[parent] = end[index]
    return start, end


def _describe(element: Element) -> tuple[int, int, tuple[int, ...]]:
    attributes = element.attributes
    if not attributes:
        return _hash_class(element.tag[:_MAX_NAME], "")
    tag, kind, words = _hash_class(
        element.tag[:_MAX_NAME], (attributes.get("class") or "")[:_MAX_NAME]
    )
    for name in attributes:
        if name in _NAMING:
            words += _hash_name((attributes[name] or "")[:_MAX_NAME])[2]
    return tag, kind, words


@lru_cache(maxsize=2048)
def _hash_class(tag: str, classes: str) -> tuple[int, int, tuple[int, ...]]:
    own = crc32(f"<{tag}>".encode())
    kind, words = own, [own, *_hash_words(tag)] if "-" in tag else [own]
    for position, name in enumerate(classes.split()):
        stem, whole, parts = _hash_name(name)
        words += parts
        if position < 4:
            words.append(whole)
        # Later classes and numbers tell apart the items of one list (`post post-12 odd`).
        if not position:
            kind = crc32(stem, own)
    return own, kind, tuple(words)


@lru_cache(maxsize=8192)
def _hash_name(name: str) -> tuple[bytes, int, tuple[int, ...]]:
    return _DIGITS.sub("", name).encode(), crc32(f".{name.lower()}".encode()), _hash_words(name)


def _hash_words(name: str) -> tuple[int, ...]:
    return tuple(map(crc32, " ".join(_NAME.findall(name)).lower().encode().split()))
