"""Writes a query for an engine that reads operators: adds the filters, and keeps to its limits."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from providers.draft import Draft
from providers.errors import Rejected
from providers.query import Filter

# A phrase, with any `-` or `field:` before it, is one token.
TOKEN = re.compile(r'(?:(?<!\S)\(*-?(?:\w+:)?"[^"]*"\S*)|\S+')
SITE = re.compile(r"(?<![^\s(])site:\S", re.I)

Operator = tuple[Filter, str | None]  # None where a value has no operator


@dataclass(frozen=True, slots=True)
class Syntax:
    """How one engine reads a query."""

    adds: tuple[Filter, ...] = ()  # filters to write as operators, the most wanted first
    chars: int = 2048
    words: int = 2048
    room: int = 2048  # the length up to which operators are added
    width: Callable[[str], int] = len
    commands: str | None = None  # a pattern for the start of a word that it would obey
    site_paths: bool = False  # whether `site:` takes a path
    file_type: str = "filetype:"
    file_types: tuple[str, ...] = ()  # where it knows only these

    def fits(self, text: str) -> bool:
        return self.width(text) <= self.chars and len(text.split()) <= self.words


def host(site: str) -> str:
    return site.partition("/")[0]


def compose(draft: Draft, syntax: Syntax, text: str | None = None, *extra: Operator) -> str:
    """The query with the operators that fit. It is cut only if it is too long without any."""
    text = _disarm(draft.query.text if text is None else text, syntax.commands)
    if not syntax.fits(text):
        draft.warn("query_truncated", "takes only the start of a query this long")
        return _cut(text, syntax)
    whole: dict[Filter, bool] = {}
    for name, operator in (*extra, *_operators(draft, syntax, text)):
        longer = operator and f"{_closed(text)} {_disarm(operator, syntax.commands)}"
        fits = bool(longer and len(longer) <= syntax.room and syntax.fits(longer))
        whole[name] = fits and whole.get(name, True)
        if longer and fits:
            text = longer
    for name, full in whole.items():
        draft.carry(name, name, full=full)
    return text


def _operators(draft: Draft, syntax: Syntax, text: str) -> Iterator[Operator]:
    query = draft.query
    for name in syntax.adds:
        if name == "exactTerms":
            yield from ((name, f'"{term}"') for term in query.exact_terms)
        elif name == "excludeTerms":
            yield from ((name, f"-{t}" if t.isalnum() else f'-"{t}"') for t in query.exclude_terms)
        elif name == "file_type" and query.file_type:
            known = not syntax.file_types or query.file_type in syntax.file_types
            yield name, syntax.file_type + query.file_type if known else None
        elif name == "site_blacklist":
            # Engines match a path as a prefix, so `/doc` would block `/docker` as well.
            yield from ((name, None if "/" in s else f"-site:{s}") for s in query.site_blacklist)
        elif name == "site_whitelist" and query.site_whitelist and not SITE.search(text):
            yield name, _any_site(query.site_whitelist, syntax)
            if any("/" in site for site in query.site_whitelist):
                yield name, None


def _any_site(sites: Sequence[str], syntax: Syntax) -> str:
    usable = (s if syntax.site_paths and re.fullmatch(r"[\w./-]+", s) else host(s) for s in sites)
    names = [f"site:{site}" for site in dict.fromkeys(usable)]
    return names[0] if len(names) == 1 else f"({' OR '.join(names)})"


def _disarm(text: str, commands: str | None) -> str:
    """Quotes each word that the engine would obey. Within a phrase, drops its sign instead."""
    if commands is None or not re.search(command := rf"(?<!\S)(?:{commands})", text):
        return text

    def disarm(token: re.Match[str]) -> str:
        word = token[0]
        if re.match(command, word):
            return '"' + word.replace('"', "") + '"'
        return re.sub(rf'(?<=\s)(?={command})[^\w\s"]+', "", word)

    return TOKEN.sub(disarm, text)


def _closed(text: str) -> str:
    """Without an open quote or a last `OR`, which would swallow the operator after it."""
    if text.count('"') % 2:
        before, _, after = text.rpartition('"')
        text = before + after
    return text.removesuffix(" OR")


def _cut(text: str, syntax: Syntax) -> str:
    """Drops words from the end, but keeps the caller's `site:` and `-word` while they fit."""
    tokens = TOKEN.findall(text)
    kept = [token for token in tokens if re.match(r"(?i)-[^\W\d]|-\"|\(?(site|filetype):", token)]
    tail = "".join(f" {token}" for token in kept)
    if " OR " in text and len(SITE.findall(text)) > 1:
        tail = re.sub(r"(?i)((?<![^\s(])site:\S+) (?=site:)", r"\1 OR ", tail)
    if not syntax.fits(tail * 2):
        kept, tail = [], ""
    head = " ".join(token for token in tokens if token not in kept)
    size = bisect_left(range(len(head)), True, key=lambda n: not syntax.fits(head[: n + 1] + tail))
    start = head[:size]
    # Chinese and Japanese have no spaces to cut at.
    if head[size : size + 1].strip() and start.rfind(" ") > size // 2:
        start = start.rpartition(" ")[0]
    if not (start := _closed(start.strip())):
        raise Rejected("the query is too long for this engine, and cannot be shortened")
    return start + tail
