"""Date ranges as callers write them, and ISO dates as engines return them."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import cast

from providers.query import Between, DateRange, Recent, Unit

_FORMS = (
    "`h`, `d`, `w`, `m`, `y`; `day`, `week`, `month`, `year`; `d7`, `m6`; `pw`; `qdr:w`; "
    "or `2026-01-01..2026-03-31`"
)
_WORDS = {"hour": "h", "day": "d", "week": "w", "month": "m", "year": "y"}
_RECENT = re.compile(r"(?:qdr:|p)?([hdwmy])([1-9]\d{0,3})?|([1-9]\d{0,3})([hdwmy])", re.ASCII)
_BETWEEN = re.compile(r"(\d{4}-\d\d-\d\d)?\s*(?:\.\.|to)\s*(\d{4}-\d\d-\d\d)?", re.ASCII)
_EARLIEST = date(1900, 1, 1)
_LONGEST = timedelta(days=100 * 366)


def parse_date_range(value: str) -> DateRange | None:
    text = value.strip().lower()
    if text in ("all", "any", "none"):
        return None
    if recent := _RECENT.fullmatch(_WORDS.get(text, text)):
        found = Recent(cast("Unit", recent[1] or recent[4]), int(recent[2] or recent[3] or 1))
        if found.span > _LONGEST:
            raise ValueError(f"{value!r} reaches back more than 100 years")
        return found
    if (between := _BETWEEN.fullmatch(text)) and any(between.groups()):
        return _between(*between.groups())
    raise ValueError(f"{value[:60]!r} is not a date range; write {_FORMS}")


def _between(first: str | None, last: str | None) -> Between:
    try:
        start = date.fromisoformat(first) if first else _EARLIEST
        end = date.fromisoformat(last) if last else max(start, datetime.now(UTC).date())
    except ValueError as error:
        raise ValueError(f"{error}; write {_FORMS}") from None
    if start > end:
        raise ValueError(f"it starts on {start}, after its end on {end}")
    if start < _EARLIEST or end.year > 2999:
        raise ValueError("the years must be from 1900 to 2999")
    return Between(start, end)


def period_of(iso: str | None) -> tuple[datetime, datetime] | None:
    """The first and last moments that an ISO date could mean: `2026-03` is all of March."""
    if not iso:
        return None
    days = {4: 366, 7: 31, 10: 1}.get(len(iso), 0)
    try:
        start = datetime.fromisoformat(iso + "-01-01"[len(iso) - 4 :] if days > 1 else iso)
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        return start, max(start, start + timedelta(days=days, seconds=-1))
    except (ValueError, OverflowError):
        return None
