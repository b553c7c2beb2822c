"""What every engine must do. Each engine's own facts are in `fixtures/<engine>.py`."""

import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from providers.engine import Hit
from providers.errors import (
    AuthFailed,
    BadResponse,
    Blocked,
    EngineError,
    QuotaSpent,
    RateLimited,
    Rejected,
    Unavailable,
)
from providers.query import FIELDS, Between, Recent
from providers.registry import engines
from tests.providers.kit import (
    FULL_QUERY,
    KEY,
    PLAIN_QUERY,
    account_for,
    answer,
    as_seen,
    build,
    changes,
    converse,
    page_of,
    wire,
)
from tests.providers.standins import NAMES, fixtures, results_reply, settings_for
from tests.support.web import Send

WITH_FIXTURES = sorted(path.stem for path in (Path(__file__).parent / "fixtures").glob("*.py"))
CASES = [
    pytest.param(name, case, id=f"{name}-{number}")
    for name in WITH_FIXTURES
    for number, case in enumerate(fixtures(name).CASES)
]
FAILURES = [(name, what) for name in WITH_FIXTURES for what in fixtures(name).FAILURES]
every_engine = pytest.mark.parametrize("name", WITH_FIXTURES)


def codes(warnings):
    return {warning.partition(": ")[0] for warning in warnings}


def sent_text(request):
    return json.dumps(wire(request), ensure_ascii=False).replace('\\"', '"')


def serving(name, hits):
    return lambda seen: results_reply(name, seen, hits)


def test_every_engine_has_fixtures():
    assert WITH_FIXTURES == NAMES


@every_engine
def test_the_fixtures_say_where_they_come_from_and_cover_each_outcome(name):
    needed = {"rate limit": RateLimited, "block": Blocked, "bad request": Rejected}
    key = engines()[name].capabilities.key
    needed |= {"bad key": AuthFailed} if key != "none" else {}
    needed |= {"spent quota": QuotaSpent} if key == "required" else {}
    assert {what: fixtures(name).FAILURES[what][1] for what in needed} == needed
    assert fixtures(name).__doc__.startswith("Written afresh")


@every_engine
def test_a_plain_request(name):
    request = build(name)
    assert wire(request) == fixtures(name).PLAIN
    assert request.applied <= {"safesearch"}
    assert request.warnings == ()


@every_engine
def test_a_request_with_every_parameter(name):
    request, expected = build(name, FULL_QUERY), fixtures(name).FULL
    assert changes(build(name), request) == expected.sent
    assert request.applied == set(expected.applied.split())
    assert codes(request.warnings) == set(expected.warns.split())


@pytest.mark.parametrize(("name", "case"), CASES)
def test_a_request_with_one_engines_own_forms(name, case):
    request = build(name, **case.query)
    assert changes(build(name), request) == case.sent
    assert request.applied - ({"safesearch"} - case.query.keys()) == set(case.applied.split())
    assert codes(request.warnings) == set(case.warns.split())


@every_engine
def test_each_declared_filter_can_be_applied_and_no_other(name):
    alone = [{field: getattr(FULL_QUERY, field)} for field in FIELDS.values()]
    queries = [*alone, {"topic": "academic"}, *(case.query for case in fixtures(name).CASES)]
    applied = build(name, FULL_QUERY).applied.union(*(build(name, **q).applied for q in queries))
    assert applied == engines()[name].capabilities.filters


@every_engine
def test_a_filter_reported_as_applied_changes_the_request(name):
    # These values are what some engines do unasked; arXiv's file type changes only its links.
    unasked = {"topic", "safesearch", "filter", "file_type" if name == "arxiv" else ""}
    for filter_name, field in FIELDS.items():
        request = build(name, **{field: getattr(FULL_QUERY, field)})
        if filter_name in request.applied - unasked:
            assert changes(build(name), request), filter_name


@every_engine
def test_the_base_url_replaces_the_origin_at_every_step(name):
    engine, account = engines()[name], account_for(name, "http://127.0.0.1:9/proxy")
    first = engine.build(FULL_QUERY, account)
    usual = as_seen(build(name, FULL_QUERY)).path
    assert first.url == f"http://127.0.0.1:9/proxy{usual}"
    for request, page in converse(name, fixtures(name).HITS, FULL_QUERY, first):
        for step in filter(None, (request, page.more)):
            assert step.url.startswith("http://127.0.0.1:9/proxy/")
            assert "?" not in step.url
            assert KEY not in repr(step)
            assert step.applied == first.applied


@every_engine
@pytest.mark.parametrize("text", ["a < b && c; d | e", 'C++ "exact"', "tides 🌊 now", "جدول المد"])
def test_an_ordinary_query_keeps_its_words(name, text):
    request = build(name, text=text)
    if engines()[name].capabilities.kind == "academic":  # each word becomes a term
        assert all(
            word.strip(';"') in sent_text(request)
            for word in text.split()
            if word[0].isalpha() and word != "a"
        )
    else:
        assert text.replace('"', "") in sent_text(request).replace('"', "")
    assert request.warnings == ()


@every_engine
def test_a_long_query_is_sent_whole_or_cut_at_a_word_with_a_warning(name):
    words = [f"w{number:03}x" for number in range(330)]
    request = build(name, FULL_QUERY, text=" ".join(words))
    sent = sent_text(request)
    kept = [word for word in words if word in sent]
    assert kept == words[: len(kept)] != []
    if cut := words[len(kept) :]:
        assert cut[0][:2] not in sent.rpartition(kept[-1])[2]
        assert "exactTerms" not in request.applied or "spring tide" in sent
    assert bool(cut) == ("query_truncated" in codes(request.warnings))


@every_engine
def test_a_blacklisted_path_never_blocks_its_whole_site(name):
    request = build(name, site_blacklist=("sea.example/ads", "spam.example"))
    assert "sea.example" not in sent_text(request)
    assert "site_blacklist" not in request.applied


@every_engine
def test_a_whitelisted_path_is_left_for_the_gateway_to_check(name):
    assert "site_whitelist" not in build(name, site_whitelist=("sea.example/docs",)).applied


@every_engine
def test_long_site_lists_are_never_reported_as_applied_in_part(name):
    sites = tuple(f"site{number}.example" for number in range(2000))
    allowing, blocking = build(name, site_whitelist=sites), build(name, site_blacklist=sites)
    assert changes(build(name), allowing) == {}
    assert allowing.applied | blocking.applied <= {"safesearch"}


@every_engine
def test_hits_are_parsed_in_full_past_a_broken_one(name):
    expected = fixtures(name)
    steps = converse(name, expected.HITS)
    request, page = steps[-1]
    assert replace(page, more=None) == expected.PAGE
    assert (page.more and changes(request, page.more)) == expected.MORE
    assert changes(steps[0][0], request) == getattr(expected, "THEN", {})


@every_engine
def test_an_honest_empty_reply_is_no_failure(name):
    [(_, page)] = converse(name, fixtures(name).EMPTY)
    assert (page.hits, page.more, page.warnings) == ((), None, ())


@pytest.mark.parametrize(("name", "what"), FAILURES)
def test_a_failure_is_named_and_never_quotes_the_key(name, what):
    replies, expected = fixtures(name).FAILURES[what]
    with pytest.raises(expected) as raised:
        converse(name, replies)
    assert KEY[:8] not in raised.value.detail
    assert KEY[-4:] not in raised.value.detail


@every_engine
def test_the_wait_that_a_rate_limit_asks_for_is_passed_on(name):
    with pytest.raises(RateLimited) as raised:
        converse(name, answer({}, 429, retry_after="17"))
    assert raised.value.retry_after == 17


@every_engine
def test_a_server_fault_is_worth_a_retry(name):
    with pytest.raises(Unavailable):
        converse(name, Send("<html>Bad gateway</html>", 502))


@every_engine
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"null",
        b"[]",
        b"{}",
        b'{"new": []}',
        b'{"results": [{"u',
        b"\xff\xfe\x00",
        b"<a/>",
        b"<html>Welcome</html>",
        b"[" * 100_000,
    ],
    ids=lambda body: repr(body[:16]),
)
def test_a_malformed_reply_never_passes_for_an_empty_one(name, body):
    with pytest.raises(BadResponse):
        converse(name, Send(body))


@every_engine
@pytest.mark.parametrize("topic", [None, "news"])
def test_the_stand_in_brings_its_hits_through(name, topic):
    hits = [
        Hit("Tides & <ebb>", "https://sea.example/a?b=1&c=%20", "High & low"),
        Hit("潮", "http://port.example/", "Boats"),
    ]
    page = page_of(name, serving(name, hits), topic=topic)
    assert [(h.title, h.snippet) for h in page.hits] == [(h.title, h.snippet) for h in hits]
    if not getattr(fixtures(name), "OWN_LINKS", False):
        assert [h.url for h in page.hits] == [h.url for h in hits]
    assert page_of(name, serving(name, []), topic=topic).hits == ()
    assert ("api_key" in settings_for(name)) == (engines()[name].capabilities.key != "none")


@every_engine
def test_only_web_links_and_bounded_snippets_come_out(name):
    hits = [
        Hit("Script", "javascript:alert(1)"),
        Hit("File", "file:///notes"),
        Hit("Tides", "https://sea.example/", "word " * 5000),
    ]
    page = page_of(name, serving(name, hits))
    assert page.hits
    assert all(h.url.startswith("https://") and len(h.snippet) <= 1000 for h in page.hits)


@every_engine
def test_a_callers_operators_are_sent_or_enforced(name):
    hits = [
        Hit("Tides", "https://sea.example/"),
        Hit("Surf", "https://sea.example/s"),
        Hit("Port", "https://port.example/"),
    ]
    for operator, stray in (("site:sea.example", "Port"), ("-surf", "Surf")):
        query = replace(PLAIN_QUERY, text=f"tides {operator}")
        request, page = converse(name, serving(name, hits), query)[-1]
        assert operator in sent_text(request) or stray not in [h.title for h in page.hits]


PIECES = [
    "site:",
    "-",
    '"',
    "OR",
    "NOT",
    "!",
    "(",
    ")",
    "[",
    "\\",
    "é",
    "潮",
    "a",
    "b.c",
    "/",
    " ",
    " ",
]
TEXTS = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=14)
    .map("".join)
    .map(str.strip)
    .filter(bool)
)
RANGES = st.sampled_from([None, Recent("h", 30), Recent("y", 99), Between(date.min, date.max)])
LANGUAGES = st.sampled_from([None, "zh-Hant", "fil", "sr-Latn", "es-419", "tlh"])


@every_engine
@settings(max_examples=15)
@given(
    text=TEXTS,
    term=TEXTS,
    span=RANGES,
    language=LANGUAGES,
    country=st.sampled_from([None, "AQ", "GB"]),
)
def test_any_query_is_sent_or_refused_by_name(name, text, term, span, language, country):
    terms = tuple(filter(None, [term.replace('"', "").strip()]))
    query = replace(
        FULL_QUERY,
        text=text,
        exact_terms=terms,
        exclude_terms=terms,
        date_range=span,
        content_country=country,
    )
    query = replace(query, search_lang=language, output_lang=language, result_language=language)
    try:
        request = build(name, query)
    except Rejected:
        return
    assert request.applied <= engines()[name].capabilities.filters
    assert all(
        isinstance(value, str) for value in (*request.params.values(), *request.headers.values())
    )
    converse(name, fixtures(name).HITS, query, request)


def damaged(value):
    """Every copy of a JSON value in which one part has the wrong type."""
    yield from (None, 7, "x", [7], {"x": 7})
    if isinstance(value, dict):
        yield from ({**value, key: part} for key in value for part in damaged(value[key]))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], part, *value[index + 1 :]] for part in damaged(item))


@pytest.mark.parametrize(
    "name", [n for n in WITH_FIXTURES if n not in ("arxiv", "duckduckgo", "pubmed")]
)
def test_a_field_of_the_wrong_type_gives_hits_or_a_named_failure(name):
    hits = fixtures(name).HITS
    replies = hits if isinstance(hits, list) else [hits]
    for index, reply in enumerate(replies):
        for body in damaged(reply.json) if reply.json else ():
            try:
                page = page_of(
                    name, [*replies[:index], Send(json.dumps(body)), *replies[index + 1 :]]
                )
            except EngineError:
                continue
            assert all(h.title and h.url.startswith("https://") for h in page.hits)
