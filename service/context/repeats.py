"""Tell when a passage says again what another has said, as syndicated pages do."""

from service.text.terms import words

_SHARED = 0.7
_NEGATIONS = frozenset({"no", "not", "never", "t", "cannot", "without", "tidak", "bukan", "nicht"})


class Repeats:
    def __init__(self, question: str) -> None:
        self._telling = _NEGATIONS | {word for word in words(question) if len(word) > 3}
        self._first_said: dict[tuple[str, ...], int] = {}
        self._said: list[frozenset[str]] = []

    def is_new(self, text: str) -> bool:
        """False if most of its phrases have been said, and no figure or key word differs."""
        said = words(text)
        phrases = _phrases(said)
        earlier = [self._first_said[phrase] for phrase in phrases if phrase in self._first_said]
        if len(earlier) < _SHARED * len(phrases):
            return True
        added = set(said).difference(*(self._said[index] for index in set(earlier)))
        return any(word in self._telling or word[0].isdigit() for word in added)

    def add(self, text: str) -> None:
        said = words(text)
        for phrase in _phrases(said):
            self._first_said.setdefault(phrase, len(self._said))
        self._said.append(frozenset(said))


def _phrases(said: list[str]) -> list[tuple[str, ...]]:
    return list(zip(said, said[1:], said[2:], strict=False)) or [tuple(said)]
