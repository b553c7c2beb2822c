"""A small neural network in which each block also hears from the blocks related to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from service.fetch.html.features import companies
from service.fetch.html.measures import Measures

Array = NDArray[np.floating[Any]]
Weights = Mapping[str, Array]

LAYERS = 2
CHANNELS = 10  # the eight companies, the block before and the block after
CHANNEL_WIDTH = 8


class Channels:
    """Who hears whom. In each channel a block adds to one pool, and reads from one."""

    def __init__(self, page: Measures) -> None:
        weight = np.sqrt(page.blocks["size"])
        index = np.arange(len(weight))
        written = [*companies(page), index, index]
        read = [*written[:-2], np.maximum(index - 1, 0), np.minimum(index + 1, index[-1])]
        offsets = np.cumsum([0, *(pools.max() + 1 for pools in written)])
        shares = [weight / np.bincount(pools, weight)[pools] for pools in written]
        lanes = np.tile(np.arange(CHANNEL_WIDTH), len(weight) * CHANNELS)
        self.size = int(offsets[-1]) * CHANNEL_WIDTH
        self.shares = np.repeat(np.transpose(shares), CHANNEL_WIDTH)
        self.written, self.read = (
            np.repeat((np.transpose(pools) + offsets[:-1]) * CHANNEL_WIDTH, CHANNEL_WIDTH) + lanes
            for pools in (written, read)
        )

    def share(self, messages: Array) -> Array:
        """Replace each block's messages with the weighted mean of those that it hears."""
        pools = np.bincount(self.written, messages.ravel() * self.shares, self.size)
        heard: Array = pools.astype(messages.dtype)[self.read]
        return heard.reshape(messages.shape)


def forward(weights: Weights, features: Array, channels: Channels) -> tuple[Array, list[Array]]:
    """The outputs, of which the first is the log-odds of main text, and what training needs."""
    state = np.maximum(features @ weights["input"] + weights["input_bias"], 0)
    trace = [state]
    for layer in range(LAYERS):
        heard = np.hstack([state, channels.share(state @ weights[f"say{layer}"])])
        change = np.maximum(heard @ weights[f"hear{layer}"] + weights[f"hear{layer}_bias"], 0)
        state = state + change
        trace += [heard, change]
    return state @ weights["output"] + weights["output_bias"], [*trace, state]


def sigmoid(logits: Array) -> Array:
    chances: Array = 1 / (1 + np.exp(-logits.clip(-30, 30)))
    return chances
