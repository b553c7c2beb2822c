from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.text.periods import find_period

JAKARTA = ZoneInfo("Asia/Jakarta")
NOW = datetime(2026, 1, 7, 1, 30, tzinfo=JAKARTA)  # a Wednesday, and still Tuesday in UTC

# The first and last day that each phrase covers.
PHRASES = {
    "2026-01-07 2026-01-07": "today|this morning|hari ini|tadi pagi|hoy|heute|aujourd’hui",
    "2026-01-06 2026-01-06": "yesterday|YESTERDAY|kemarin|on Tuesday|ayer|gestern|hier soir",
    "2026-01-05 2026-01-05": "the day before yesterday|2 days ago|two days ago|kemarin lusa"
    "|dua hari yang lalu|this Monday|hari Senin|hace dos días|vorgestern|il y a 2 jours",
    "2026-01-06 2026-01-07": "last night|tadi malam|today and yesterday",
    "2026-01-05 2026-01-11": "this week|minggu ini|pekan ini|esta semana|diese Woche",
    "2025-12-29 2026-01-04": "last week|a week ago|minggu lalu|minggu kemarin|seminggu yang lalu"
    "|semana pasada|letzte Woche|semaine dernière",
    "2025-12-22 2025-12-28": "2 weeks ago|the week before last|2 minggu lalu",
    "2026-01-03 2026-01-04": "last weekend|akhir pekan lalu",
    "2026-01-04 2026-01-04": "last Sunday|hari Minggu lalu|hari minggu kemarin",
    "2025-12-31 2025-12-31": "last Wednesday|Rabu lalu|Wednesday last week|on December 31st"
    "|31 Desember|31 Dec 2025|Dec. 31, 2025|2025-12-31|31/12/2025|12/31/2025|31.12.2025"
    "|31 de diciembre|31. Dezember 2025|on the 31st of December",
    "2026-01-01 2026-01-31": "this month|in January|bulan ini|Januari 2026",
    "2025-12-01 2025-12-31": "last month|in December|last December|bulan desember|bulan lalu"
    "|December 2025|in December last year|Desember tahun lalu|en diciembre|im Dezember",
    "2025-01-01 2025-01-31": "last January|Januari lalu",
    "2025-05-01 2025-05-31": "in May|may 2025|bulan Mei",
    "2024-02-01 2024-02-29": "in February 2024",
    "2026-01-01 2026-12-31": "this year|tahun ini",
    "2025-01-01 2025-12-31": "last year|tahun lalu|año pasado",
    "2025-12-31 2026-01-07": "the past 7 days|the last seven days|in the last week|past week"
    "|7 hari terakhir|seminggu terakhir|últimos 7 días",
    "2024-03-01 2024-05-31": "from March to May 2024|March and May 2024",
    "2025-11-01 2026-01-31": "November to January|November sampai Januari",
    "2025-03-05 2025-03-10": "March 5 to March 10|5-10 March|5 sampai 10 Maret",
}


def days(period):
    return f"{period.start.date()} {(period.end - timedelta(seconds=1)).date()}"


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [(phrase, expected) for expected, phrases in PHRASES.items() for phrase in phrases.split("|")],
)
def test_a_phrase_covers_whole_days_in_the_callers_zone(phrase, expected):
    period = find_period(f"İstanbul: harbour report {phrase}?", NOW)
    assert (days(period), period.phrase) == (expected, phrase)
    assert {(edge.tzinfo, edge.hour) for edge in (period.start, period.end)} == {(JAKARTA, 0)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("what changed since Monday", "2026-01-05 2026-01-07"),
        ("sejak November", "2025-11-01 2026-01-07"),
        ("since last week", "2025-12-29 2026-01-07"),
        ("What Happened Yesterday", "2026-01-06 2026-01-06"),
        ("what did USA Today report yesterday", "2026-01-06 2026-01-06"),
        ("May I see last week's notes", "2025-12-29 2026-01-04"),
        ("last week officials met", "2025-12-29 2026-01-04"),
        ("Windows 11 October 2025 update", "2025-10-01 2025-10-31"),
        ("Monday's meeting", "2026-01-05 2026-01-05"),
    ],
)
def test_finds_the_period_among_other_words(text, expected):
    assert days(find_period(text, NOW)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "May I ask something",
        "these 5 may help",
        "Theresa May",
        "Windows 2000",
        "The Day After Tomorrow",
        "march to the sea",
        "soldiers march 20 miles",
        "USA Today",
        "reviews of Only Yesterday",
        'who wrote "Yesterday"',
        "Last Week Tonight",
        "Black Friday deals",
        "Saturday Night Live",
        "Mars 2020 rover",
        "the last week of the war",
        "the last 3 days of Pompeii",
        "my last day at work",
        "today.com login",
        "open every Monday",
        "wer wohnt hier",
        "berapa hari dalam satu minggu",
        "harga hotel semalam",
        "",
    ],
)
def test_names_and_idioms_are_not_dates(text):
    assert find_period(text, NOW) is None


@pytest.mark.parametrize(
    "text",
    [
        "tomorrow",
        "next week",
        "this Friday",
        "this weekend",
        "in March 2027",
        "will it rain on Friday",
        "things to do in December",
        "apa yang akan terjadi bulan Maret",
        "who won the cup in 1998",
        "best films of 2024",
        "D-Day, 6 June 1944",
        "who played on Friday at Woodstock 1999",
        "9999 years ago",
        "before last week",
        "30 February 2025",
        "3/4/2025",
    ],
)
def test_the_future_history_limits_and_unclear_dates_give_no_period(text):
    assert find_period(text, NOW) is None


@pytest.mark.parametrize(
    ("zone", "today", "hours"),
    [
        ("Europe/Berlin", date(2026, 3, 30), 23),
        ("America/New_York", date(2026, 11, 2), 25),
        ("America/Santiago", date(2026, 9, 7), 23),  # its clocks skip midnight
    ],
)
def test_a_day_keeps_its_length_when_the_clocks_change(zone, today, hours):
    now = datetime(today.year, today.month, today.day, 0, 30, tzinfo=ZoneInfo(zone))
    day, elapsed = find_period("yesterday", now), find_period("past 24 hours", now)
    assert day.end.timestamp() - day.start.timestamp() == hours * 3600
    assert (elapsed.end, now.timestamp() - elapsed.start.timestamp()) == (now, 24 * 3600)


def test_a_time_without_a_zone_is_refused():
    with pytest.raises(ValueError, match="time zone"):
        find_period("today", datetime(2026, 1, 7))


WORDS = "last this past since to in on 0 29 31 9999 2024 - / feb may monday days hours ago İ ſ lalu"


@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join) | st.text(),
    st.datetimes(datetime(2020, 1, 1), datetime(2040, 1, 1), timezones=st.just(UTC)),
)
def test_any_period_has_begun_and_quotes_the_text(text, now):
    if period := find_period(text, now):
        assert period.start <= now
        assert period.start < period.end
        assert period.phrase in text
