"""Turn each block's chance of being main text into a choice that reads as a whole."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from service.fetch.html import page as p
from service.fetch.html.layout import Floats
from service.fetch.html.measures import Measures
from service.fetch.html.page import Block, Page
from service.fetch.html.tables import Table

Mask = NDArray[np.bool_]

_STRUCTURE = p.PRE | p.CAPTION | p.QUOTE | p.DEFINITIONS | p.MATHS | p.DETAILS | p.HEADING
_CHROME = p.NAV | p.FOOTER | p.ASIDE | p.DIALOG | p.CONTROL
_MAX_GAP = 3  # blocks
_SMALL_PAGE = 200  # words
_PRICE_REACH = 10  # blocks below the headline
# Characters. A paragraph appears once. A phrase may recur, as in a reference manual, but not at
# once, as it does where a page has one copy for phones and one for desktops.
_PARAGRAPH, _PHRASE = 120, 15
_ECHO = 3  # blocks


def select(
    page: Page, measures: Measures, chance: Floats, cells: Mapping[int, tuple[Table, int]]
) -> Mask:
    size = measures.blocks["size"]
    plain = (measures.flags & _CHROME == 0) & (measures.blocks["linked"] < 0.5)
    keep = _best_expected_f1(chance, size)
    keep |= _gaps(keep) & plain & (measures.flags & _STRUCTURE > 0)
    keep |= plain & _essentials(measures, keep)
    _complete_lists_and_tables(page, keep, size, cells)
    _add_headings(keep, measures, plain)
    return keep


def _best_expected_f1(chance: Floats, size: Floats) -> Mask:
    """The likeliest blocks, as far down as adding one still raises the expected F1."""
    order = np.argsort(-chance, kind="stable")
    found = np.cumsum((chance * size)[order])
    best = np.argmax(found / (np.cumsum(size[order]) + found[-1]))
    keep: Mask = chance >= chance[order[best]]
    return keep


def _gaps(keep: Mask) -> Mask:
    index, far = np.arange(len(keep)), len(keep) + _MAX_GAP + 1
    before = np.maximum.accumulate(np.where(keep, index, -far))
    after = np.minimum.accumulate(np.where(keep, index, 2 * far)[::-1])[::-1]
    short: Mask = after - before <= _MAX_GAP + 1
    return short


def _essentials(measures: Measures, keep: Mask) -> Mask:
    """What costs few tokens to keep, and much to lose."""
    blocks, flags = measures.blocks, measures.flags
    wanted: Mask = np.append(False, keep[:-1]) & (flags & (p.PRE | p.MATHS) > 0)
    if blocks["size"].sum() < _SMALL_PAGE:
        wanted |= flags & (p.MAIN | p.ARTICLE) > 0
    headline = np.argmax((blocks["level"] == 1) * (1 + blocks["is_title"]))
    if blocks["level"][headline] == 1:
        near = slice(headline, headline + _PRICE_REACH)
        wanted[near] |= (blocks["currency"][near] > 0) & (blocks["size"][near] < 8)
    return wanted


def _complete_lists_and_tables(
    page: Page, keep: Mask, size: Floats, cells: Mapping[int, tuple[Table, int]]
) -> None:
    """A missing step or cell misleads, so a list, table or row that is mostly kept is all kept."""
    units: defaultdict[object, list[int]] = defaultdict(list)
    for position, block in enumerate(page.blocks):
        if block.element in cells:
            table, cell = cells[block.element]
            units[table].append(position)
            units[page.elements[cell].parent].append(position)
        elif block.flags & p.LIST_ITEM:
            box = page.elements[page.elements[block.element].box]
            item = page.elements[box.parent] if box.tag == "p" else box
            if item.tag == "li":
                units[item.parent].append(position)
    for members in units.values():
        if sum(size[n] if keep[n] else -size[n] for n in members) >= 0:
            keep[members] = True


def _add_headings(keep: Mask, measures: Measures, plain: Mask) -> None:
    """Keep the heading that kept text stands under, and drop a last one with nothing under it."""
    level = measures.blocks["level"]
    for position in np.flatnonzero((level > 0) & plain & ~keep)[::-1]:
        below = position + 1
        if below < len(keep) and keep[below]:
            keep[position] = not level[below] or level[below] > level[position]
    kept = np.flatnonzero(keep)
    if len(kept) > 2 and level[kept[-1]] and not level[kept[-3:-1]].any():
        keep[kept[-1]] = False


def arrange(
    page: Page, keep: Mask, cells: Mapping[int, tuple[Table, int]], *, images: bool
) -> list[Block]:
    """The kept blocks in order, each paragraph once, with the pictures that stand among them."""
    pictures = _pictures(page, keep) if images else {}
    blocks: list[Block] = []
    seen: dict[str, int] = {}
    count = 0
    for position, block in enumerate(page.blocks):
        blocks += pictures.get(position, ())
        if not keep[position]:
            continue
        count += 1
        shortest = _PHRASE if count - seen.get(block.text, 0) <= _ECHO else _PARAGRAPH
        doubled = block.text in seen and len(block.text) >= shortest
        seen[block.text] = count
        if not doubled or block.flags & p.PRE or block.element in cells:
            blocks.append(block)
    return [*blocks, *pictures.get(len(keep), ())]


def _pictures(page: Page, keep: Mask) -> dict[int, list[Block]]:
    pictures: dict[int, list[Block]] = {}
    for position, picture in page.pictures:
        before = position > 0 and keep[position - 1]
        after = position < len(keep) and keep[position]
        in_text = picture.flags & (p.ARTICLE | p.MAIN) and not picture.flags & _CHROME
        if (before and after) or ((before or after) and in_text):
            pictures.setdefault(position, []).append(picture)
    return pictures
