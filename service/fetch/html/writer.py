"""Write the chosen blocks as Markdown or plain text, with their lists, quotes, tables and code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from service.fetch.html import page as p
from service.fetch.html.inline import Style, fence_for, write_inline
from service.fetch.html.page import Block, Page
from service.fetch.html.tables import Table, write_table

Nesting = tuple[int, ...]  # the list items and quotes around an element, outermost first

_MAX_NESTING = 10  # deeper levels are not indented further, or output would grow quadratically
_BLOCK_SYNTAX = re.compile(r"#{1,6}(?: |$)|>|[-=_*]{3,}$|=+$|--?$|\[[^\]]{1,99}\]: ?\S+$")
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#-]{1,20})"
)
_LANGUAGE_NAME = re.compile(r"[\w+#-]{1,20}")
_NO_LANGUAGE = ("none", "default", "plain", "plaintext", "text", "auto", "undefined")


def write(
    page: Page, blocks: Sequence[Block], cells: Mapping[int, tuple[Table, int]], style: Style
) -> str:
    nesting, markers = _nest(page, max((block.element for block in blocks), default=0))
    # An item with no text of its own only arranges other things.
    in_use = {nesting[block.element][-1] for block in blocks if nesting[block.element]}
    started: set[int] = set()
    output: list[str] = []
    previous: Nesting = ()
    opened_item = False  # after an item of several paragraphs, the next is set apart
    for element, lines in _paragraphs(page, blocks, cells, style):
        levels = tuple(n for n in nesting[element] if n in in_use or n not in markers)
        first = rest = gap = ""
        for level in levels:
            indent = " " * len(markers[level]) if level in markers else "> " * style.markdown
            first += indent if level in started else markers.get(level, indent)
            gap += indent if level in previous else ""
            rest += indent
        tight = opened_item and _continues_list(page, previous, levels, markers, started)
        if output and not tight:
            output.append(gap.rstrip())
        opened_item = first != rest
        output.append(first + lines[0])
        output += [rest + line if line else rest.rstrip() for line in lines[1:]]
        started.update(levels)
        previous = levels
    return "\n".join(output)


def _continues_list(
    page: Page, previous: Nesting, levels: Nesting, markers: dict[int, str], started: set[int]
) -> bool:
    if not (previous and levels) or levels[-1] in started or levels[-1] not in markers:
        return False
    parent = page.elements[levels[-1]].parent
    if any(level in markers and page.elements[level].parent == parent for level in previous):
        return True
    # Only these markers may interrupt the paragraph of the item above.
    return (
        levels[:-1] == previous and previous[-1] in markers and markers[levels[-1]] in ("- ", "1. ")
    )


def _nest(page: Page, last: int) -> tuple[list[Nesting], dict[int, str]]:
    nesting: list[Nesting] = [()]
    markers: dict[int, str] = {}
    numbers: dict[int, int] = {}
    last_item: dict[int, int] = {}
    for index, element in enumerate(page.elements[1 : last + 1], 1):
        levels, tag = nesting[element.parent], element.tag
        if tag == "li":
            markers[index] = _marker(page, element, numbers)
            last_item[element.parent] = index
        if tag in ("li", "blockquote"):
            levels = (*levels[: _MAX_NESTING - 1], index)
        elif tag in ("ul", "ol") and element.parent in last_item:
            levels = nesting[last_item[element.parent]]  # a sublist written beside its item
        nesting.append(levels)
    return nesting, markers


def _marker(page: Page, item: p.Element, numbers: dict[int, int]) -> str:
    owner = page.elements[item.parent]
    if owner.tag != "ol":
        return "- "
    stated = item.attributes.get("value")
    if item.parent not in numbers:
        stated = stated or owner.attributes.get("start")
    if stated and stated.isdecimal() and len(stated) < 9:
        numbers[item.parent] = int(stated)
    else:
        counts_down = "reversed" in owner.attributes and "start" in owner.attributes
        numbers[item.parent] = max(numbers.get(item.parent, 0) + (-1 if counts_down else 1), 0)
    return f"{numbers[item.parent]}. "


def _paragraphs(
    page: Page, blocks: Sequence[Block], cells: Mapping[int, tuple[Table, int]], style: Style
) -> Iterator[tuple[int, list[str]]]:
    for table, group in groupby(
        blocks, lambda b: cells[b.element][0] if b.element in cells else None
    ):
        if table is None:
            for block in group:
                if lines := _lines(page, block, style):
                    yield block.element, lines
            continue
        parts: defaultdict[int, list[str]] = defaultdict(list)
        for block in group:
            parts[cells[block.element][1]] += write_inline(block, style)
        texts = {cell: " ".join(lines) for cell, lines in parts.items() if lines}
        if texts:
            yield next(iter(texts)), write_table(table, page, texts, markdown=style.markdown)


def _lines(page: Page, block: Block, style: Style) -> list[str]:
    if block.text and (
        block.flags & p.PRE
        or (block.flags & p.CODE and any(el.tag == "br" for _, el in block.runs))
    ):
        return _code(page, block, style)
    lines = write_inline(block, style)
    if not style.markdown or not lines:
        return lines
    if block.text and (level := heading_level(page, block)):
        return [f"{'#' * level} {' '.join(lines)}"]
    return ["\\" + line if _BLOCK_SYNTAX.match(line) else line for line in lines]


def heading_level(page: Page, block: Block) -> int:
    element = page.elements[block.element]
    for _ in range(6 if block.flags & p.HEADING else 0):
        if element.tag in p.HEADINGS:
            return p.HEADINGS[element.tag]
        if element.attributes.get("role") == "heading":
            return p.HEADINGS.get(f"h{element.attributes.get('aria-level')}", 2)
        element = page.elements[element.parent]
    return 0


def _code(page: Page, block: Block, style: Style) -> list[str]:
    source = "".join([text for text, _ in block.runs]).replace("\xa0", " ")
    if not block.flags & p.PRE:
        source = source.replace("\n\n", "\n")  # a newline in the markup, after each `br`
    lines = [line.rstrip() for line in source.split("\n")]
    lines = "\n".join(lines).strip("\n").split("\n")
    if not style.markdown:
        return lines
    fence = fence_for(source, 3)
    return [fence + _language(page, block), *lines, fence]


def _language(page: Page, block: Block) -> str:
    element, outside = page.elements[block.element], 0
    for _ in range(8):
        attributes = element.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        name = (
            attributes.get("data-language") or attributes.get("data-lang") or (named and named[1])
        )
        if not name and element.tag == "pre":
            name = attributes.get("lang")
        if name and _LANGUAGE_NAME.fullmatch(name):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
        outside += not element.flags & p.PRE
        if outside == 3 or element.parent < 0:
            break
        element = page.elements[element.parent]
    return ""
