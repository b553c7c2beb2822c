"""Every window of every source, side by side in arrays."""

from collections.abc import Sequence

import numpy as np

from service.context.matching import Haystack, best_stretches
from service.context.material import Material
from service.context.question import Question
from service.context.windows import Window, split

# Characters ranked for one request. Past this, long texts give only their most promising parts.
_MAX_CHARS = 1_500_000


class Pool:
    def __init__(self, materials: Sequence[Material], questions: Sequence[Question]) -> None:
        self.materials = materials
        self.windows: list[Window] = []
        self.texts: list[str] = []
        counts = []
        share = _fair_share([len(material.text) for material in materials])
        for material in materials:
            text = material.text
            wanted = best_stretches(text, questions, share) if len(text) > share else None
            windows = split(text, wanted)
            counts.append(len(windows))
            self.windows += windows
            self.texts += [text[window.start : window.end] for window in windows]
        self.source = np.repeat(np.arange(len(materials)), counts)
        self.first = np.cumsum(counts, dtype=np.intp) - counts  # each source's first window
        self.kind = np.array([window.kind for window in self.windows], np.intp)
        parent = np.array([window.parent for window in self.windows], np.intp)
        self.parent = np.where(parent < 0, -1, parent + self.first[self.source])
        # Titles follow the windows, so that one search covers both.
        self.haystack = Haystack(self.texts + [material.title[:300] for material in materials])
        self.lengths = self.haystack.lengths[: len(self.windows)]

    def __len__(self) -> int:
        return len(self.windows)


def _fair_share(lengths: list[int]) -> int:
    """The most that one text may take, once the shorter ones have all they need."""
    left = _MAX_CHARS
    for done, length in enumerate(sorted(lengths)):
        if length > (share := left // (len(lengths) - done)):
            return share
        left -= length
    return _MAX_CHARS
