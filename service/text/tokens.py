"""Token counts, in the encoding that budgets are promised in."""

import sys

ENCODING = "o200k_base"


def count_tokens(text: str) -> int:
    """Special-token strings count as ordinary text. The first call loads the vocabulary."""
    import toktok

    # `truncate` also gives the whole count, without the 35 µs that `batch_count` takes to set up.
    return int(toktok.truncate(text, sys.maxsize, ENCODING)[1])
