"""A reply's caveats, for the faces that have no room for its whole report."""

from collections.abc import Mapping, Sequence


def notices(warnings: Sequence[str], filters: Mapping[str, str]) -> list[str]:
    ignored = (name for name, who in filters.items() if who == "ignored")
    return [*warnings, *(f"filter_ignored: the engine could not apply {name}" for name in ignored)]
