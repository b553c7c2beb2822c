"""Score the `web: "auto"` decision on the model-labelled queries in tests/assist/queries.toml.

Run `python -m benchmarks.intent`. It lists the misses among the tuning queries only, so that the
held-out third stays out of sight, and fails if that third misses a target.
"""

import hashlib
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from service.context.intent import decide

QUERIES = Path(__file__).parent.parent / "tests" / "assist" / "queries.toml"
NEEDS_SEARCH = {
    "current": True,
    "price": True,
    "general": True,
    "personal": False,
    "small_talk": False,
    "documented": False,
}
TARGETS = {"current": 0.90, "personal": 0.95}


@dataclass(frozen=True)
class Outcome:
    query: str
    kind: str
    held_out: bool
    right: bool
    reason: str


def run() -> list[Outcome]:
    labelled = tomllib.loads(QUERIES.read_text(encoding="utf-8"))
    outcomes = []
    for kind, queries in labelled["queries"].items():
        for query in queries:
            intent = decide(query, labelled["documents"])
            held_out = int(hashlib.sha256(query.encode()).hexdigest(), 16) % 3 == 0
            right = intent.search == NEEDS_SEARCH[kind]
            outcomes.append(Outcome(query, kind, held_out, right, intent.reason))
    return outcomes


def score(outcomes: list[Outcome], kind: str, *, held_out: bool) -> tuple[int, int]:
    """How many were right, and of how many."""
    marks = [o.right for o in outcomes if o.kind == kind and o.held_out == held_out]
    return sum(marks), len(marks)


def main() -> int:
    outcomes = run()
    missed = False
    print(f"{'kind':<12}{'should':<8}{'tuning':>14}{'held out':>14}{'target':>8}")
    for kind, needs_search in NEEDS_SEARCH.items():
        tuning, held = (score(outcomes, kind, held_out=side) for side in (False, True))
        cells = "".join(f"{f'{right}/{n} {right / n:4.0%}':>14}" for right, n in (tuning, held))
        target = f"{TARGETS[kind]:.0%}" if kind in TARGETS else ""
        print(f"{kind:<12}{'search' if needs_search else 'skip':<8}{cells}{target:>8}")
        missed |= held[0] / held[1] < TARGETS.get(kind, 0)
    for outcome in outcomes:
        if not outcome.right and not outcome.held_out:
            print(f"missed {outcome.kind}: {outcome.query!r}: {outcome.reason}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
