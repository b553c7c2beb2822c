"""`relevance_score`: the same word match for every engine, so that scores can be compared."""

import re

from service.text.terms import terms

_OPERATORS = re.compile(r'(?<!\S)(?:-"[^"]*"|-\S+|(?:site|filetype|ext|lang):\S+|OR|AND)(?!\S)')
# A text in which one word in four is a query word is as dense as prose gets.
_FULL_DENSITY = 0.25


class Relevance:
    def __init__(self, query: str) -> None:
        self._wanted = set(terms(_OPERATORS.sub(" ", query)))

    def score(self, title: str, snippet: str) -> float:
        """Title match weighs 50, snippet match 30 and term density 20."""
        wanted = self._wanted
        in_title, in_snippet = terms(title), terms(snippet)
        words = in_title + in_snippet
        if not (wanted and words):
            return 0.0
        density = sum(map(wanted.__contains__, words)) / len(words)
        score = (
            0.5 * len(wanted.intersection(in_title)) / len(wanted)
            + 0.3 * len(wanted.intersection(in_snippet)) / len(wanted)
            + 0.2 * min(1.0, density / _FULL_DENSITY)
        )
        return round(score, 3)
