"""Signs of an answer that take reading, so that only the shortlisted windows are searched."""

import math
import re
from collections import defaultdict

import numpy as np

from service.context.matching import Floats, Ints
from service.context.pool import Pool
from service.context.question import Question

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = re.compile(rf"\d(?:st|nd|rd|th)? (?:of )?{_MONTH}|{_MONTH} \d\d?(?!\d\d)|\d{{4}}-\d\d-\d\d")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_COUNT = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|thousand)\b"
)
_WORD = re.compile(r"\w+")


def clues(pool: Pool, question: Question, shortlist: Ints, scores: Floats) -> dict[str, Floats]:
    """An answer is a name or a figure that the question lacks, of the kind that it asks for."""
    asked = {word[:5] for word in question.terms.values()}
    wants = question.wants
    rows, candidates = [], []
    for window in shortlist.tolist():
        text = pool.texts[window]
        said = _WORD.findall(text)
        new = {word for word in said if not word.islower() and word[:5].lower() not in asked}
        numbers = {word for word in new if word[0].isdigit()}
        years = set(filter(_YEAR.fullmatch, numbers))
        # The first word has a capital whatever it is.
        names = {word for word in new if len(word) > 2 and word[0].isupper() and word != said[0]}
        candidates.append(names | numbers)
        rows.append(
            {
                "year_wanted": wants in ("date", "day") and bool(years),
                "day_wanted": wants == "day" and bool(_DAY.search(text)),
                "number_wanted": wants == "number" and bool(numbers - years or _COUNT.search(text)),
                "name_wanted": (wants == "name") * min(len(names), 3) / 3,
                "new_names": math.log1p(min(len(names), 10)),
            }
        )
    columns = {name: np.array([row[name] for row in rows], float) for name in rows[0]}
    return columns | {"agreed": _agreement(candidates, pool.source[shortlist].tolist(), scores)}


def _agreement(candidates: list[set[str]], sources: list[int], scores: Floats) -> Floats:
    """How strongly the best windows of other sources offer one of the same candidates."""
    votes = np.exp((scores - scores.max()) / 2)
    total: dict[str, float] = defaultdict(float)
    own: dict[tuple[int, str], float] = defaultdict(float)
    for words, source, vote in zip(
        candidates, sources, (votes / votes.sum()).tolist(), strict=True
    ):
        for word in words:
            total[word] += vote
            own[source, word] += vote
    support = [
        max([0.0, *(total[word] - own[source, word] for word in words)])
        for words, source in zip(candidates, sources, strict=True)
    ]
    return np.array([math.sqrt(share) for share in support])
