"""tldw's `perform_websearch`: what its callers send, and what they read."""

import pytest

from tests.support.gateway import SEARXNG, codes, result, searxng

PARAMETERS = {
    "search_engine": "searxng",
    "search_query": "rivers",
    "content_country": "US",
    "search_lang": "en",
    "output_lang": "en",
    "result_count": 10,
    "date_range": None,
    "safesearch": "moderate",
    "site_blacklist": [],
    "exactTerms": [],
    "excludeTerms": [],
    "filter": None,
    "geolocation": None,
    "search_result_language": None,
    "sort_results_by": None,
}


@pytest.fixture(scope="module")
def server(module_serve, module_web):
    dated = result(1, publishedDate="2026-03-02T00:00:00", author="The editors")
    module_web.on(
        SEARXNG, searxng([dated, result(2)], suggestions=["deltas"], corrections=["river"])
    )
    return module_serve()


def test_a_call_with_explicit_nulls_gets_its_echoes_and_tldws_results(server):
    sent = dict.fromkeys(PARAMETERS) | dict(list(PARAMETERS.items())[:6])
    reply = server.post("/search", json=sent).json()

    assert {name: reply[name] for name in PARAMETERS} == PARAMETERS
    assert (reply["error"], reply["processing_error"]) == (None, None)
    assert reply["total_results_found"] == 2
    assert isinstance(reply["search_time"], float)
    first = reply["results"][0]
    assert (first["title"], first["url"]) == ("Rivers, part 1", "https://site1.example/page")
    assert first["content"] == first["metadata"]["snippet"] == result(1)["content"]
    assert first["metadata"]["source"] == "site1.example"
    assert first["metadata"]["author"] == "The editors"
    assert first["metadata"]["date_published"].startswith("2026-03-02")
    assert first["metadata"]["engines"] == ["searxng"]
    assert reply["related_searches"] == [
        {"query": "river", "reason": "Spelling corrected by searxng"},
        {"query": "deltas", "reason": "Suggested by searxng"},
    ]


@pytest.mark.parametrize(
    ("name", "spellings", "normal"),
    [
        ("search_engine", ["SearX", "searxng", ["searx", "SEARXNG"]], "searxng"),
        ("content_country", ["GB", "gb", "UK", "countryUK", "United Kingdom"], "GB"),
        ("geolocation", ["us", "US"], "US"),
        ("search_lang", ["pt-BR", "pt_br"], "pt-BR"),
        ("search_result_language", ["lang_en", "en", "English", "eng"], "en"),
        ("date_range", ["w", "week", "qdr:w", "pw", "W", "w1"], "w"),
        ("date_range", ["d7", "7d", "qdr:d7"], "d7"),
        ("date_range", ["h", "qdr:h"], "h"),
        (
            "date_range",
            ["2026-01-01..2026-03-31", "2026-01-01to2026-03-31"],
            "2026-01-01..2026-03-31",
        ),
        ("safesearch", ["off", False, 0, "none", "disabled", "0"], "off"),
        ("safesearch", ["active", True, 1, "medium", "on", None, ""], "moderate"),
        ("safesearch", ["strict", "HIGH", 2], "strict"),
        (
            "site_blacklist",
            ["a.com, b.org", "a.com\nb.org", ["A.com", "https://www.b.org/"]],
            ["a.com", "b.org"],
        ),
        ("exactTerms", ["fresh, water", ['"fresh, water"']], ["fresh, water"]),
        ("filter", ["0", 0], "0"),
        ("filter", ["1", 1], "1"),
        ("sort_results_by", ["date", "Date"], "date"),
    ],
)
def test_every_spelling_is_echoed_in_one_form(server, name, spellings, normal):
    echoes = [server.search(**{name: spelling}).json()[name] for spelling in spellings]
    assert echoes == [normal] * len(spellings)


def test_get_takes_the_same_names(server):
    query = "q=rivers&engine=searx&result_count=1&site_blacklist=a.com&site_blacklist=b.org&filter="
    reply = server.get(f"/search?{query}").json()
    assert (reply["site_blacklist"], len(reply["results"])) == (["a.com", "b.org"], 1)


def test_an_unknown_order_warns_and_is_reported_as_ignored(server):
    reply = server.search(sort_results_by="rating").json()
    assert (codes(reply), reply["filters"]) == (["unknown_sort"], {"sort_results_by": "ignored"})


@pytest.mark.parametrize(
    "query",
    ["a < b && c; d | e", 'C++ "exact"', "🦦 otters", "نهر النيل", "x site:a.com OR site:b.com -y"],
)
def test_an_unusual_query_reaches_the_engine_as_written(server, module_web, query):
    assert server.search(query).status_code == 200
    assert module_web.seen[-1].params["q"] == query


def test_a_word_that_the_engine_would_obey_is_quoted(server, module_web):
    server.search("!g rust")
    assert module_web.seen[-1].params["q"] == '"!g" rust'
