"""Token counts, in the encoding that budgets are promised in."""

ENCODING = "o200k_base"


def count_tokens(text: str) -> int:
    """Special-token strings count as ordinary text. The first call loads the vocabulary."""
    import toktok

    return int(toktok.batch_count([text], ENCODING, threads=1)[0])
