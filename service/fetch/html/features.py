"""The model's inputs. Each is built as a row with a value for every block.

Changing anything here, in `measures` or in `layout` calls for `make train-extractor`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from service.fetch.html import page as p
from service.fetch.html.cues import HEADING_CUES, NAME_CUES
from service.fetch.html.layout import Floats, Ints, Layout
from service.fetch.html.measures import Measures

Matrix = NDArray[np.float32]

_FLAGS = (
    *(p.CODE, p.STRUCK, p.PRE, p.LIST_ITEM, p.TABLE, p.QUOTE, p.FIGURE, p.CAPTION, p.DETAILS),
    *(p.NAV, p.HEADER, p.FOOTER, p.ASIDE, p.MAIN, p.ARTICLE, p.SECTION, p.FORM, p.CONTROL),
    *(p.DIALOG, p.TIME, p.NOSCRIPT),
)


def block_features(page: Measures, word_scores: Floats, name_scores: Floats) -> Matrix:
    """Each block, its neighbours, its containers and its likes elsewhere on the page."""
    blocks, layout = page.blocks, page.layout
    size, linked = blocks["size"], blocks["linked"]
    wording = _spread(word_scores, page.worded, len(size))
    naming = _spread(name_scores, layout.named, len(layout.parent))
    prose = size * (1 - linked) * (size >= 12) * (blocks["stops"] > 0)
    heading = _last_before(blocks["level"] > 0)
    _, twin, copy_of, copies = np.unique(
        page.text_ids, return_index=True, return_inverse=True, return_counts=True
    )
    repeated = (copies[copy_of] > 1).astype(np.float64)
    rows: list[Floats] = [*blocks.values(), *wording, copies[copy_of].astype(np.float64)]
    rows.append(np.arange(len(size), dtype=np.float64) - twin[copy_of])
    rows += [blocks[name] / blocks["length"] for name in ("capitals", "digits")]
    rows += [blocks["length"] / size, blocks["capitals"] / size]
    rows += list((page.flags & np.array(_FLAGS)[:, None] > 0).astype(np.float64))
    rows += [values[heading] for values in (*wording, blocks["level"], size, linked)]
    rows += [np.arange(len(size), dtype=np.float64) - heading, blocks["in_title"][heading]]
    rows += _names(layout, naming)
    rows += _position(blocks, prose)
    rows += _cues(page, heading)
    for values in (size, linked, wording[0], blocks["level"]):
        rows += [_shift(values, 1), _shift(values, -1)]
    for values in (prose, linked, wording[0]):
        rows += _windows(values, np.ones(len(size)), 5)
    priced = (blocks["currency"] > 0).astype(np.float64)
    per_word = np.array([linked, wording[0], repeated, blocks["in_title"]]) * size
    per_block = np.array([blocks["images"], priced, blocks["level"] > 0])
    rows += _containers(page, prose, per_word, per_block, naming[0], wording[0])
    for kind in _kinds(layout):
        count, words = np.bincount(kind)[kind], np.bincount(kind, size)[kind]
        rows += [count.astype(np.float64), words / size.sum(), words / count]
        rows += [np.bincount(kind, values)[kind] / words for values in per_word[:3]]
    whole = [len(size), prose.sum(), prose.sum() / size.sum(), priced.mean(), *page.page]
    whole += [size[page.flags & flag > 0].sum() / size.sum() for flag in (p.MAIN, p.ARTICLE)]
    table = np.vstack(
        [np.array(rows, np.float32), np.repeat(np.array([whole], np.float32), len(size), 0).T]
    )
    squashed: Matrix = np.copysign(np.log1p(np.abs(table)), table).T
    return squashed


def companies(page: Measures) -> list[Ints]:
    """Ways to divide a page's blocks among those that tend to share their fate."""
    layout, level = page.layout, page.blocks["level"]
    scopes = _scopes(layout, layout.total(page.blocks["size"]))
    return [*scopes, *_kinds(layout), np.cumsum(level > 0), np.zeros(len(level), np.int64)]


def _spread(scores: Floats, owners: Ints, count: int) -> Floats:
    """The mean, least, greatest and first score of each owner; zeros if it has none."""
    found = np.zeros((4, count))
    if len(owners):
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        found[:, owners[starts]] = [
            np.add.reduceat(scores, starts) / np.diff(starts, append=len(owners)),
            np.minimum.reduceat(scores, starts),
            np.maximum.reduceat(scores, starts),
            scores[starts],
        ]
    return found


def _names(layout: Layout, naming: Floats) -> list[Floats]:
    mean, least, greatest, _ = naming
    own, parent = layout.group, layout.parent[layout.group]
    rows = [values[group] for group in (own, parent) for values in (mean, least, greatest)]
    # A wrapper around most of the page says little, whatever its name (`has-sidebar`).
    narrow = layout.end - layout.start < 0.6 * len(own)
    return [
        *rows,
        layout.inherit(least * narrow, np.minimum)[own],
        layout.inherit(mean * narrow, np.minimum)[own],
        layout.inherit(greatest, np.maximum)[own],
        layout.inherit(mean, np.add)[own] / (layout.depth[own] + 1),
        layout.inherit(mean * narrow, np.add)[own],
        layout.depth[own].astype(np.float64),
    ]


def _cues(page: Measures, heading: Ints) -> Iterator[Floats]:
    layout, size, level = page.layout, page.blocks["size"], page.blocks["level"]
    narrow = layout.end - layout.start < 0.8 * len(size)
    masks = NAME_CUES.find(layout.names, layout.named, len(narrow)) * narrow
    named = layout.inherit(masks, np.bitwise_or)[layout.group] & NAME_CUES.bits > 0
    yield from named
    yield from np.repeat((named * size).sum(1, keepdims=True)[:13] / size.sum(), len(size), 1)
    short = size[page.worded] <= 8
    said = HEADING_CUES.find(page.words[short], page.worded[short], len(size))
    # A group is about what its first block says; a section, what its headings say.
    opening = layout.inherit(said[layout.start] * narrow, np.bitwise_or)[layout.group]
    major = _last_before((level > 0) & (level < 3))
    for mask in (said[heading] | said[major], opening):
        yield from mask & HEADING_CUES.bits > 0
    after_title = np.arange(len(size)) > np.argmax(level == 1)
    yield from np.bitwise_or.accumulate(said * (level > 0) * after_title) & HEADING_CUES.bits > 0


def _position(blocks: dict[str, Floats], prose: Floats) -> list[Floats]:
    size = blocks["size"]
    index, words, read = np.arange(len(size), dtype=np.float64), np.cumsum(size), np.cumsum(prose)
    headline = np.argmax(blocks["is_title"] + (blocks["level"] == 1) + (blocks["level"] > 0) / 4)
    return [
        index / len(size),
        len(size) - index,
        words / words[-1],
        read / (read[-1] + 1),
        read[-1] - read,
        index - headline,
        words - words[headline],
        read - prose - read[headline],
    ]


def _containers(
    page: Measures,
    prose: Floats,
    per_word: Floats,
    per_block: Floats,
    name: Floats,
    wording: Floats,
) -> Iterator[Floats]:
    layout, size = page.layout, page.blocks["size"]
    words, group_prose = layout.total(np.array([size, prose]))
    count = (layout.end - layout.start).astype(np.float64)
    _, kind, alike = np.unique(layout.path, return_inverse=True, return_counts=True)
    table = np.vstack(
        [
            [count, words / words[0], words / count, group_prose / (group_prose[0] + 1)],
            [alike[kind], name, wording[layout.start]],
            layout.total(per_word) / words,
            layout.total(per_block) / count,
        ]
    )
    index = np.arange(len(size))
    for group in _scopes(layout, words):
        yield from table[:, group]
        yield (index - layout.start[group]) / count[group]
    # The innermost repeated unit of several blocks: a card, a post, a comment.
    item = layout.nearest((alike[kind] >= 3) & (count >= 3))
    yield from table[:, item] * (item > 0)
    rank = np.argsort(np.argsort(kind, kind="stable")) - (np.cumsum(alike) - alike)[kind]
    yield rank[item].astype(np.float64)
    yield (index - layout.start[item]) * (item > 0).astype(np.float64)
    yield np.bincount(kind, words)[kind][item] / words[0]
    main = group_prose >= 0.6 * group_prose[0]
    around = layout.nearest(main)
    yield (layout.depth[main].max() - layout.depth[around]).astype(np.float64)
    yield (layout.depth[layout.group] - layout.depth[around]).astype(np.float64)


def _scopes(layout: Layout, words: Floats) -> list[Ints]:
    """Ever wider containers of each block."""
    parent = layout.nearest(layout.end - layout.start > 1)
    return [
        parent,
        layout.parent[parent],
        layout.outermost(words < 0.1 * words[0]),
        layout.outermost(words < 0.5 * words[0]),
    ]


def _kinds(layout: Layout) -> list[Ints]:
    paths = (layout.path, layout.tag_path)
    return [np.unique(path[layout.group], return_inverse=True)[1] for path in paths]


def _last_before(marked: NDArray[np.bool_]) -> Ints:
    return np.maximum.accumulate(np.arange(len(marked)) * marked)


def _shift(values: Floats, step: int) -> Floats:
    shifted = np.zeros(len(values))
    if step > 0:
        shifted[step:] = values[:-step]
    else:
        shifted[:step] = values[-step:]
    return shifted


def _windows(values: Floats, weights: Floats, width: int) -> list[Floats]:
    """The mean over the `width` blocks before each block, and over those after it."""
    index = np.arange(len(values))
    top, bottom = (np.concatenate(([0], np.cumsum(each))) for each in (values, weights))
    spans = (
        (np.maximum(index - width, 0), index),
        (index + 1, np.minimum(index + 1 + width, len(values))),
    )
    return [(top[b] - top[a]) / (bottom[b] - bottom[a] + 0.1) for a, b in spans]
