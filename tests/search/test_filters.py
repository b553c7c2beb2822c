"""A filter holds on every engine, or the reply says that it was ignored."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from providers.engine import Hit
from providers.registry import engines
from tests.providers.standins import results_reply, settings_for
from tests.support.gateway import BRAVE, SEARXNG, brave, codes, result, searxng, urls
from tests.support.web import Send

KIMI = "/kimi/*"
WEB_ENGINES = sorted(engines().keys() - {"local"})
HOSTS = [
    "example.com",
    "www.example.com",
    "docs.example.com",
    "notexample.com",
    "example.com.evil.test",
    "example.org",
    "en.wikipedia.org",
    "arxiv.org",
    "pubmed.ncbi.nlm.nih.gov",
]
SITES = [
    "example.com",
    "docs.example.com",
    "example.com/a",
    "example.org",
    "wikipedia.org",
    "nih.gov",
]


def kimi(*items):
    """An engine with next to no filters of its own."""
    rows = [{"title": "Rivers", "url": f"https://k.example/{n}", **i} for n, i in enumerate(items)]
    return Send(json={"search_results": rows})


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date().isoformat()


def under(url, site):
    parts, (host, _, path) = urlsplit(url), site.partition("/")
    in_path = not path or f"{parts.path}/".startswith(f"/{path}/")
    return f".{parts.hostname}".endswith(f".{host}") and in_path


@pytest.fixture(scope="module")
def every_engine(module_serve):
    values = {f"engines__{n}__{k}": v for n in WEB_ENGINES for k, v in settings_for(n).items()}
    return module_serve(**values, blacklist="operator.test")


@pytest.mark.parametrize("engine", WEB_ENGINES)
@settings(max_examples=12)
@given(
    hosts=st.lists(st.sampled_from(HOSTS), min_size=1, max_size=6, unique=True),
    black=st.lists(st.sampled_from(SITES), max_size=3),
    white=st.lists(st.sampled_from(SITES), max_size=2),
)
def test_no_result_ever_breaks_a_site_filter(every_engine, module_web, engine, hosts, black, white):
    """The stand-in ignores whatever filter it is sent, as real engines sometimes do."""
    if not (state := every_engine.get("/engines").json()["engines"]):
        pytest.fail("no engines are listed")
    if "ended" in str(next(each["detail"] for each in state if each["name"] == engine)):
        pytest.skip("the vendor has shut this engine down")
    links = [
        f"https://{host}/{path}" for host in [*hosts, "operator.test"] for path in ("a/1", "ab")
    ]
    hits = [Hit(f"Rivers {n}", url, "On rivers") for n, url in enumerate(links)]
    module_web.on(f"/{engine}/*", lambda seen: results_reply(engine, seen, hits))
    asked = {"search_engine": engine, "fallback": False, "cache": "off", "result_count": 20}

    def allowed(url):
        listed = not white or any(under(url, site) for site in white)
        return listed and not any(under(url, site) for site in [*black, "operator.test"])

    everything = urls(every_engine.search(**asked).json())
    reply = every_engine.search(**asked, site_blacklist=black, site_whitelist=white).json()
    assert everything
    assert all(map(allowed, urls(reply)))
    assert set(filter(allowed, everything[:5])) <= set(urls(reply))


def test_the_gateway_enforces_what_the_engine_cannot(gateway, web):
    web.on(
        KIMI,
        kimi(
            {"snippet": "Fresh water, at a party"},
            {"snippet": "Fresh water and ART"},
            {"snippet": "Salt water"},
        ),
    )
    server = gateway(route="kimi", engines__kimi__api_key="key")
    reply = server.search(exactTerms="fresh water", excludeTerms="art", geolocation="fr").json()
    assert urls(reply) == ["https://k.example/0"]
    assert reply["filters"] == {
        "exactTerms": "gateway",
        "excludeTerms": "gateway",
        "geolocation": "ignored",
    }


def test_terms_are_found_in_text_without_spaces(gateway, web):
    web.on(KIMI, kimi({"snippet": "长江是最长的河流"}, {"snippet": "黄河是第二长河"}))
    server = gateway(route="kimi", engines__kimi__api_key="key")
    assert urls(server.search(excludeTerms="最长").json()) == ["https://k.example/1"]


def test_file_type_and_order_by_date_are_enforced(gateway, web):
    old, new = {"url": "https://k.example/old.pdf"}, {"url": "https://k.example/new.PDF?x=1"}
    web.on(
        KIMI, kimi(old | {"date": days_ago(9)}, {"date": days_ago(1)}, new | {"date": days_ago(2)})
    )
    server = gateway(route="kimi", engines__kimi__api_key="key")
    reply = server.search(file_type=".pdf", sort_results_by="date").json()
    assert urls(reply) == [new["url"], old["url"]]
    assert reply["filters"] == {"sort_results_by": "gateway", "file_type": "gateway"}


def test_a_range_that_the_engine_lacks_is_checked_where_results_have_dates(gateway, web):
    dated = [result(1, publishedDate=days_ago(1)), result(2, publishedDate=days_ago(6)), result(3)]
    web.on(SEARXNG, lambda seen: searxng(dated if seen.params["q"] == "dated" else 2))
    server = gateway()
    reply = server.search("dated", date_range="d3").json()
    assert urls(reply) == [dated[0]["url"], dated[2]["url"]]
    assert reply["filters"] == {"date_range": "gateway"}
    assert "undated_results" in codes(reply)
    assert server.search("undated", date_range="d3").json()["filters"] == {"date_range": "ignored"}


def test_a_country_that_the_engine_lacks_does_not_fail_the_search(gateway, web):
    web.on(BRAVE, brave())
    server = gateway(route="brave", engines__brave__api_key="key")
    assert server.search(content_country="de").json()["filters"] == {"content_country": "engine"}
    reply = server.search("rivers " * 200, content_country="Bhutan").json()
    assert (len(reply["results"]), reply["filters"]) == (10, {"content_country": "ignored"})
    assert set(codes(reply)) == {"filter_unsupported", "query_truncated"}


def pages_of(make):
    def answer(seen):
        first = 10 * (int(seen.params.get("pageno", 1)) - 1)
        return searxng([make(n) for n in range(first, first + 10)])

    return answer


def test_more_pages_are_read_to_make_up_the_count(gateway, web):
    web.on(SEARXNG, pages_of(lambda n: result(n, url=f"https://{'ab'[n % 2]}.example/{n}")))
    server = gateway()
    assert len(server.search(site_blacklist="a.example").json()["results"]) == 10
    assert len(web.seen) == 2
    assert len(server.search(result_count=35).json()["results"]) == 35


def test_paging_is_bounded(gateway, web):
    web.on(SEARXNG, pages_of(result))
    reply = gateway().search(site_whitelist="nowhere.example").json()
    assert (reply["results"], reply["error"], len(web.seen)) == ([], None, 3)


def test_a_short_first_page_costs_no_second_call(gateway, web):
    web.on(SEARXNG, searxng(7))
    assert (len(gateway().search().json()["results"]), len(web.seen)) == (7, 1)


def test_a_later_page_that_fails_loses_nothing(gateway, web):
    web.on(SEARXNG, [searxng(), Send(status=500)])
    reply = gateway().search(result_count=20).json()
    assert (len(reply["results"]), codes(reply)) == (10, ["partial_results"])
