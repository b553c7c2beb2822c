"""The one normal form of a search, whatever the caller sent and whichever engine runs it."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

SafeSearch = Literal["off", "moderate", "strict"]
Topic = Literal["general", "news", "academic"]
Unit = Literal["h", "d", "w", "m", "y"]

# Filters go by the names that callers know, since replies report on each by name.
Filter = Literal[
    "content_country",
    "search_lang",
    "output_lang",
    "date_range",
    "safesearch",
    "site_blacklist",
    "site_whitelist",
    "exactTerms",
    "excludeTerms",
    "filter",
    "geolocation",
    "search_result_language",
    "sort_results_by",
    "topic",
    "file_type",
]

_UNIT_HOURS: dict[Unit, int] = {"h": 1, "d": 24, "w": 7 * 24, "m": 31 * 24, "y": 366 * 24}


@dataclass(frozen=True, slots=True)
class Recent:
    """The last `count` units. It stays relative, so that its cache key does not drift."""

    unit: Unit
    count: int = 1

    @property
    def span(self) -> timedelta:
        return timedelta(hours=_UNIT_HOURS[self.unit] * self.count)

    def bounds(self, now: datetime) -> tuple[datetime, datetime]:
        return now - self.span, now

    def __str__(self) -> str:
        return self.unit if self.count == 1 else f"{self.unit}{self.count}"


@dataclass(frozen=True, slots=True)
class Between:
    """Whole days in UTC, both ends included."""

    start: date
    end: date

    def bounds(self, now: datetime) -> tuple[datetime, datetime]:
        return (
            datetime.combine(self.start, time.min, UTC),
            datetime.combine(self.end, time.max, UTC),
        )

    def __str__(self) -> str:
        return f"{self.start}..{self.end}"


DateRange = Recent | Between


@dataclass(frozen=True, slots=True)
class Query:
    """Countries are ISO 3166-1 (`GB`); languages are `pt`, `pt-BR` or `zh-Hant`.

    Sites are lower-case ASCII hosts, with a path where the caller gave one (`example.com/docs`).
    Each term is one phrase, without double quotes.
    """

    text: str
    count: int = 10
    content_country: str | None = None
    search_lang: str | None = None
    output_lang: str | None = None
    date_range: DateRange | None = None
    safesearch: SafeSearch = "moderate"
    site_blacklist: tuple[str, ...] = ()
    site_whitelist: tuple[str, ...] = ()
    exact_terms: tuple[str, ...] = ()
    exclude_terms: tuple[str, ...] = ()
    drop_similar: bool | None = None  # tldw's `filter`
    geolocation: str | None = None
    result_language: str | None = None
    sort: Literal["relevance", "date"] | None = None
    topic: Topic | None = None
    file_type: str | None = None  # an extension, such as `pdf`
    max_uses: int | None = None  # searches that a model-backed engine may run
