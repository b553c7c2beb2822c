"""Decide, without a model, whether a query needs the web.

A needless search costs a second; a missing one costs the answer. So a query is searched unless
something speaks against it, which is also what happens in a language without words of its own.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

from service.context import intent_words as words
from service.context.prices import asks_price
from service.text.periods import find_period

_MAX_CHARS = 1000
_MAX_TERMS = 16
# The share of a query's terms that one document must hold to be taken for its answer.
_COVERAGE = 0.75

_MARKER = re.compile(r"(?<![\w@./+-])@web(?![\w@/-]|\.\w)[,:]?", re.IGNORECASE)
_WORD = re.compile(r"\w+(?:'\w+)*")
_YEAR = re.compile(r"\b(?:1[0-9]|20)[0-9]{2}\b")
_ARITHMETIC = re.compile(
    r"(?:what(?:'s| is) |calculate |berapa |hitung )?[\d(][\d\s().,]*[-+*/x×÷^][-+*/x×÷^\d\s().,=?]+"
)
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ing|ed|es|s|e|nya|kan)$")
_PREFIX = re.compile(r"^(?:meng|mem|men|me|ber)(?=\w{4})")
_STOP = frozenset(words.STOP.split())


@dataclass(frozen=True)
class Intent:
    search: bool
    reason: str


def split_marker(query: str) -> tuple[str, bool]:
    """The query without the word "@web", and whether it was there."""
    parts = _MARKER.split(query)
    if len(parts) == 1:
        return query, False
    return " ".join(part.strip() for part in parts if part.strip()), True


def decide(query: str, documents: Sequence[str]) -> Intent:
    """Whether to search for `query`, given the title and text of each of the caller's documents."""
    text = _plain(query)
    if _is_small_talk(text):
        return Intent(False, "The message is small talk.")
    if _is_personal(text):
        return Intent(False, "The question is about the user's own notes or life.")
    if is_current(query):
        return Intent(True, "The question is about current events.")
    if _has(words.CREATIVE, text) or _ARITHMETIC.fullmatch(query[:100].strip().lower()):
        return Intent(False, "The request needs no sources.")
    if asks_price(query):
        return Intent(True, "The question asks for a price.")
    if _is_covered(text, documents):
        return Intent(False, "The documents cover the question.")
    if documents:
        return Intent(True, "The documents do not cover the question.")
    return Intent(True, "The question needs outside knowledge.")


def is_current(query: str) -> bool:
    """Whether `query` is about current events, so that newer sources are better ones."""
    text = _plain(query)
    now = datetime.now(UTC)
    if years := [int(year) for year in _YEAR.findall(text)]:
        if max(years) >= now.year - 1 and max(years) <= now.year + 2:
            return True
        if not _has(words.RECENT, text):
            return False
    if _has(words.NEWS, text) or _has(words.RECENT, text):
        return True
    period = find_period(query, now)
    return period is not None and (now - period.end).days < 31


def _plain(query: str) -> str:
    return " ".join(_WORD.findall(query[:_MAX_CHARS].lower().replace("’", "'")))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{pattern})(?![\w'])")


def _has(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text) is not None


def _is_small_talk(text: str) -> bool:
    rest, count = _compiled(words.PLEASANTRIES).subn("", text)
    if not _STOP.issuperset(rest.split()):
        return False
    # Stop words alone may be a name: "The Who", "It".
    return count > 0 or not text or _has("you|kamu|anda|up|got it|no|ya|lagi", text)


def _is_personal(text: str) -> bool:
    text = _compiled(words.PREAMBLE).sub("", text)
    if _has(words.ADVICE, text):
        # "How do I export my notes" is for the web; "what did I write on how to prune" is not.
        advice, own = (
            _compiled(words.ADVICE).search(text),
            _compiled(words.OWN_RECORDS).search(text),
        )
        return bool(advice and own and own.start() < advice.start() and " did " in f" {text}")
    if _has(words.OWN_RECORDS, text):
        return True
    return _has(words.OWN_LIFE, text) and not _has(words.NEWS, text)


def _is_covered(text: str, documents: Sequence[str]) -> bool:
    subject = [word for word in text.split() if word not in _STOP][:_MAX_TERMS]
    terms = {_PREFIX.sub("", _ENDING.sub("", word)) for word in subject}
    if not terms:
        return False
    for document in documents:
        lowered = document.lower()
        if sum(term in lowered for term in terms) >= _COVERAGE * len(terms):
            return True
    return False
