"""The trained model: two vocabularies and a few networks, stored as plain arrays."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from service.fetch.html.features import Matrix, block_features
from service.fetch.html.measures import Measures
from service.fetch.html.network import Channels, Weights, forward, sigmoid
from service.fetch.html.tokens import Floats, Lookup

MODEL_FILE = Path(__file__).with_name("model.npz")
# The networks are surer of themselves than pages from new sites bear out.
_TEMPERATURE, _BIAS = 1.5, -0.4


@dataclass(frozen=True)
class Vocabulary:
    """How strongly each hashed token points to main text (above zero) or away from it."""

    keys: NDArray[np.uint32]  # ascending
    scores: NDArray[np.float16]

    @cached_property
    def score(self) -> Lookup[np.float64]:
        return Lookup(self.keys.astype(np.int64), self.scores.astype(np.float64), 20)


def describe(page: Measures, words: Vocabulary, names: Vocabulary) -> Matrix:
    return block_features(page, words.score(page.words), names.score(page.layout.names))


@dataclass(frozen=True)
class Model:
    words: Vocabulary
    names: Vocabulary
    networks: list[Weights]

    def chances(self, page: Measures) -> Floats:
        """For each block, the chance that it is main text."""
        features = describe(page, self.words, self.names)
        channels = Channels(page)
        logits = np.mean([forward(net, features, channels)[0][:, 0] for net in self.networks], 0)
        return sigmoid(logits / _TEMPERATURE + _BIAS).astype(np.float64)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        words, names = (
            Vocabulary(arrays.pop(f"{kind}_keys"), arrays.pop(f"{kind}_scores"))
            for kind in ("word", "name")
        )
        networks: list[Weights] = [
            {name: stack[member] for name, stack in arrays.items()}
            for member in range(len(arrays["input"]))
        ]
        return cls(words, names, networks)


@cache
def shipped_model() -> Model:
    return Model.load(MODEL_FILE)
