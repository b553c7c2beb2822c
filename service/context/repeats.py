"""Tell when a passage says again what another has said, as syndicated pages do."""

from collections import Counter

from service.text.terms import words

_SHARED = 0.7
_NEGATIONS = frozenset({"no", "not", "never", "t", "cannot", "without", "tidak", "bukan", "nicht"})


class Repeats:
    def __init__(self, question: str) -> None:
        self._telling = _NEGATIONS | {word for word in words(question) if len(word) > 3}
        self._first_said: dict[int, int] = {}  # by the hash of three words
        self._said: list[list[str]] = []

    def admit(self, text: str) -> bool:
        """Notes the text, unless most of it has been said and no figure or key word differs."""
        said = words(text)
        padded = said + [""] * (3 - len(said))
        phrases = set(map(hash, zip(padded, padded[1:], padded[2:], strict=False)))
        known = self._first_said.keys() & phrases
        enough = _SHARED * len(phrases)
        if len(known) >= enough:
            # A copy may be cut into windows at other places, so two may have said it together.
            earlier = dict(Counter(sorted(self._first_said[p] for p in known)).most_common(2))
            added = set(said).difference(*(self._said[index] for index in earlier))
            differs = any(word in self._telling or word[0].isdigit() for word in added)
            if sum(earlier.values()) >= enough and not differs:
                return False
        self._first_said.update(dict.fromkeys(phrases - known, len(self._said)))
        self._said.append(said)
        return True
