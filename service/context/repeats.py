"""Tell when a passage says again what another has said, as syndicated pages do."""

from collections import Counter

from service.text.terms import words

_SHARED = 0.7
_NEGATIONS = frozenset({"no", "not", "never", "t", "cannot", "without", "tidak", "bukan", "nicht"})


class Repeats:
    def __init__(self, question: str) -> None:
        self._telling = _NEGATIONS | {word for word in words(question) if len(word) > 3}
        self._first_said: dict[tuple[str, ...], int] = {}
        self._said: list[frozenset[str]] = []

    def admit(self, text: str) -> bool:
        """Notes the text, unless most of it has been said and no figure or key word differs."""
        said = words(text)
        phrases = [tuple(said[at : at + 3]) for at in range(max(1, len(said) - 2))]
        sayers = Counter(self._first_said[p] for p in phrases if p in self._first_said)
        earlier = dict(sayers.most_common(2))  # a copy may be cut into windows at other places
        if sum(earlier.values()) >= _SHARED * len(phrases):
            added = set(said).difference(*(self._said[index] for index in earlier))
            if not any(word in self._telling or word[0].isdigit() for word in added):
                return False
        for phrase in phrases:
            self._first_said.setdefault(phrase, len(self._said))
        self._said.append(frozenset(said))
        return True
