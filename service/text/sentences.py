"""Where sentences begin and end, in any script."""

import re
from collections.abc import Iterator

_ABBREVIATIONS = (
    "Mr Ms Dr St Mt Ft Jr Sr Lt Co vs No no pp ca cf al Jl Rp",
    "Mrs Gen Gov Sen Rep Rev Col Sgt Hon Inc Ltd Fig fig Vol vol Ave Sra bzw Bpk est",
    "Jan Feb Mar Apr Jun Jul Aug Sep Oct Nov Dec",
    "Prof Capt Corp Dept Sept Bros",
)
# A look-behind has one width, hence a group for each length. A lone letter is an initial.
_NOT_ABBREVIATED = r"(?<!\b[^\W\d]\.)" + "".join(
    rf"(?<!\b(?:{'|'.join(group.split())})\.)" for group in _ABBREVIATIONS
)
_CLOSERS = r"""["'”’»)\]*_」』）]{0,4}+(?: ?\[ ?\d{1,3} ?\]){0,8}+"""
_LIST_MARK = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"
# The pattern opens with one class of characters, which lets the engine skip to candidates.
_END = re.compile(
    rf"""[.!?…؟।۔։።。！？\n](?:
        (?<=\n) (?:\s*\n)?
      | (?<=[。！？]) [。！？]{{0,4}} {_CLOSERS}
      | {_CLOSERS} (?=[ \t\xa0]+[^\sa-zа-яà-ÿ])
        (?: (?<=[a-z]{{4}}\.) | (?<!^\d\.) (?<!^\d\d\.) {_NOT_ABBREVIATED} )
    )""".replace(" ?", "[ ]?"),
    re.VERBOSE | re.MULTILINE,
)
_NEW_BLOCK = re.compile(rf"[ \t\r]*(?:$|[#|>`]|{_LIST_MARK})", re.MULTILINE)
_FULL_STOP = re.compile(rf"[.!?:…؟।۔。！？|]{_CLOSERS}\s*$")
_WRAPPED_LINE = range(55, 130)
# Thai has no full stop: a space ends a sentence, but also sets off names and numbers.
_THAI = re.compile("[\u0e01-\u0e5b]")
_THAI_END = re.compile(".{60,}?[\u0e01-\u0e5b](?= +[\u0e01-\u0e2e\u0e40-\u0e44])|.+", re.DOTALL)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, heading or list item. Only white space is left out."""
    return list(each_sentence(text))


def each_sentence(text: str) -> Iterator[tuple[int, int]]:
    """`sentence_spans`, for a reader that may stop early."""
    start = 0
    for end in _ends(text):
        piece = text[start:end].lstrip()
        if piece:
            first = end - len(piece)
            yield first, first + len(piece.rstrip())
        start = end


def _ends(text: str) -> Iterator[int]:
    thai = not text.isascii() and _THAI.search(text)
    start = 0
    for match in _END.finditer(text):
        end = match.end()
        if match[0] == "\n" and _is_wrapped(text, end - 1):
            continue
        if thai:
            yield from (clause.end() for clause in _THAI_END.finditer(text, start, end))
        yield (start := end)
    if thai:
        yield from (clause.end() for clause in _THAI_END.finditer(text, start))
    yield len(text)


def _is_wrapped(text: str, newline: int) -> bool:
    """Whether a line break falls inside a sentence, as in PDFs and hand-wrapped files."""
    if _NEW_BLOCK.match(text, newline + 1):
        return False
    line = text[text.rfind("\n", 0, newline) + 1 : newline]
    if not line.strip() or line.startswith("#") or _FULL_STOP.search(line[-40:]):
        return False
    return len(line) in _WRAPPED_LINE or text[newline + 1 : newline + 9].lstrip()[:1].islower()
