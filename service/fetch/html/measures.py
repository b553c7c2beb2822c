"""What can be counted in each block, before any model is applied."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit
from zlib import crc32

import numpy as np

from service.fetch.html import page as p
from service.fetch.html.layout import Floats, Ints, Layout, lay_out
from service.fetch.html.metadata import Metadata
from service.fetch.html.page import Page

# Words are hashed as bytes: punctuation becomes a space and every digit a zero.
_WORD_BYTES = bytes(
    48
    if chr(byte).isdigit() and byte < 128
    else byte
    if byte > 127 or chr(byte).isalpha() or chr(byte) in "\n$%"
    else 32
    for byte in range(256)
)
_BLOCK_END = crc32(b"|")
_CHARACTERS = {
    "capitals": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "digits": "0123456789",
    "stops": ".!?。！？।",
    "commas": ",;，、；،",
    "currency": "$€£¥₹",
    "colons": ":：",
    "quotes": '"“”«»',
    "separators": "|•·/»›>©",
}
_MARKED = p.LINK | p.BOLD | p.ITALIC
_TAGS = ("p", "li", "div", "td", "th", "dt", "dd", "section", "summary")
_KINDS = (
    r"article|blogposting",
    r"news",
    r"product\b",
    r"collection|itemlist|product\.group",
    r"discussion|qapage|forum",
    r"faq",
    r"service|localbusiness|software",
    r"recipe|howto",
)
_PATHS = (
    r"/products?/|/p/|/dp/|/item|/itm/",
    r"/collections?/|/categor|/c/|/shop|/tag",
    r"forum|thread|topic|/t/|/questions/|discuss|community|/comments/",
    r"docs?[./]|/reference|/manual|/api|wiki|/tutorial",
    r"blog|/news|/article|/20\d\d/",
    r"service|solution|pricing|features",
)


@dataclass(frozen=True, slots=True)
class Measures:
    layout: Layout
    blocks: dict[str, Floats]  # one value a block
    page: list[float]  # cues to the kind of page
    flags: Ints
    text_ids: Ints  # equal for blocks with equal words
    words: Ints  # hashed words...
    worded: Ints  # ...and the block that each belongs to, ascending


def measure(page: Page, metadata: Metadata, url: str) -> Measures:
    texts = [block.text for block in page.blocks]
    joined = "\n".join(texts)
    # One curly quote puts a whole string on the slow path, so each block is lowered alone.
    lines = "\n".join(map(str.lower, texts)).encode().translate(_WORD_BYTES)
    hashed = _hash_words(lines.replace(b"\n", b" | "))
    is_word = hashed != _BLOCK_END
    words, worded = hashed[is_word], np.cumsum(~is_word)[is_word]
    count = np.bincount(worded, minlength=len(texts)).astype(np.float64)
    blocks = _count_characters(joined, texts) | _markup(page, url)
    # Chinese and Japanese are written without spaces, at about two characters a word.
    blocks["size"] = np.maximum(count + blocks.pop("ideographs") / 2, 0.5)
    for name, text in (("title", metadata.title), ("description", metadata.description)):
        known = set(_hash_words(text.lower().encode().translate(_WORD_BYTES)).tolist())
        keys = np.array([*sorted(known), 1 << 32])
        shared = np.bincount(worded, keys[np.searchsorted(keys, words)] == words, len(texts))
        blocks[f"in_{name}"] = shared / np.maximum(count, 1)
        blocks[f"is_{name}"] = shared / np.maximum(count, len(known) + 0.1)
    return Measures(
        layout=lay_out(page),
        blocks=blocks,
        page=_page_cues(metadata, url),
        flags=np.array([block.flags for block in page.blocks], np.int64),
        text_ids=np.array([crc32(text.encode()) for text in texts], np.int64),
        words=words,
        worded=worded,
    )


def _hash_words(text: bytes) -> Ints:
    return np.fromiter(map(crc32, text.split()), np.int64)


def _count_characters(joined: str, texts: list[str]) -> dict[str, Floats]:
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32)
    lengths = np.array([len(text) for text in texts])
    ends = np.cumsum(lengths + 1) - 2
    names = ["ideographs", *_CHARACTERS]
    table = np.zeros(0x10000, np.uint8)
    table[0x3040:0xA000] = 1
    for kind, characters in enumerate(_CHARACTERS.values(), 2):
        table[[ord(character) for character in characters]] = kind
    kinds = table.take(codes, mode="clip")
    at = np.flatnonzero(kinds)
    width = len(names) + 1
    cells = np.searchsorted(ends, at) * width + kinds[at]
    counts = np.bincount(cells, minlength=len(texts) * width).reshape(-1, width).T.astype(float)
    found = dict(zip(names, counts[1:], strict=True))
    found["length"] = lengths.astype(np.float64)
    found["first"] = kinds[ends - lengths + 1].astype(np.float64)
    found["last"] = kinds[ends].astype(np.float64)
    found["question"] = (codes[ends] == ord("?")).astype(np.float64)
    found["cut_off"] = np.array([text.endswith(("...", "…", "…]")) for text in texts], np.float64)
    return found


def _markup(page: Page, url: str) -> dict[str, Floats]:
    host = urlsplit(url).hostname or ""
    rows = []
    for block in page.blocks:
        linked = bold = italic = links = images = total = 0
        href = None
        for text, element in block.runs:
            size = len(text.strip())
            if not size:
                images += element.tag == "img"
                continue
            total += size
            if not element.flags & _MARKED:
                continue
            if element.flags & p.LINK:
                linked += size
                links += element.href is not href
                href = element.href
            if element.flags & p.BOLD:
                bold += size
            if element.flags & p.ITALIC:
                italic += size
        box = page.elements[page.elements[block.element].box].tag
        tag = _TAGS.index(box) if box in _TAGS else len(_TAGS)
        shares = (linked / total, bold / total, italic / total)
        target = _target(href, host) if href is not None else 0
        rows.append((*shares, links, images, len(block.runs), target, tag, p.HEADINGS.get(box, 0)))
    names = ("linked", "bold", "italic", "links", "images", "runs", "target", "tag", "level")
    found = dict(zip(names, np.array(rows, np.float64).T, strict=True))
    for position, _ in page.pictures:
        found["images"][min(position, len(rows) - 1)] += 1
    return found


def _target(href: str, host: str) -> int:
    if href.startswith(("#", "javascript:")):
        return 1
    if href.startswith(("http", "//")) and host not in href[: len(host) + 12]:
        return 5
    return 2 if "?" in href else 3 + (href.count("-") > 2)


def _page_cues(metadata: Metadata, url: str) -> list[float]:
    url = url[:500].lower()
    path = urlsplit(url).path.strip("/")
    return [
        *(bool(re.search(kind, metadata.kinds)) for kind in _KINDS),
        *(bool(re.search(pattern, url)) for pattern in _PATHS),
        path.count("/") + bool(path),
        min(path.count("-"), 6),
        metadata.date_published is not None,
    ]
