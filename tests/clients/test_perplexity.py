"""The `perplexityai` SDK, and LiteLLM's ways of naming an engine."""

import re

import perplexity
import pytest

from service.text.tokens import count_tokens
from tests.clients.world import DELTA, KEY, UNLUCKY_KEY, bearer, fresh, searches


@pytest.fixture
def sdk(gateway):
    with perplexity.Perplexity(api_key=KEY, base_url=f"{gateway.url}/v1", max_retries=0) as client:
        yield client


def test_a_search_has_perplexitys_shape(sdk, site):
    raw = sdk.search.with_raw_response.create(query=fresh(), max_results=2)
    reply = raw.parse()
    assert reply.id
    assert raw.json()["object"] == "search"
    assert float(raw.headers["x-litellm-response-cost"]) == 0
    assert len(reply.results) == 2
    assert reply.results[0].model_dump() == {
        "title": "Rivers, part 1",
        "url": f"{site.url}/page/1",
        "snippet": "Fact 1 about rivers and how they carry water to the sea.",
        "date": "2026-03-02",
        "last_updated": None,
    }


def test_several_queries_are_all_searched_and_fused(sdk, site):
    queries = [fresh(), fresh("sites")]
    results = sdk.search.create(query=queries, max_results=2, search_recency_filter="year").results
    assert {r.url for r in results} == {f"{site.url}/page/1", "https://site1.example/page"}
    assert [searches(site, query)[0]["time_range"] for query in queries] == ["year", "year"]


def test_domains_and_dates_hold(sdk):
    def hosts(**options):
        results = sdk.search.create(query=fresh("sites"), max_results=2, **options).results
        return re.findall(r"site(\d+)", str([result.url for result in results]))

    assert hosts(search_domain_filter=["site4.example"]) == ["4"]
    assert hosts(search_domain_filter=["-site1.example"]) == ["2", "3"]
    assert hosts(search_before_date_filter="3/5/2026") == ["1", "2"]
    assert hosts(search_before_date_filter="02/03/2026") == []


def test_a_budget_for_each_page_reads_it_and_holds(sdk):
    reply = sdk.search.create(query=fresh("gone delta silt"), max_results=2, max_tokens_per_page=60)
    gone, read = (result.snippet for result in reply.results)
    assert gone.startswith("Fact 1")
    assert DELTA in read
    assert count_tokens(read) <= 60
    assert reply.warnings[0].startswith("page_failed")


@pytest.mark.parametrize("budget", [1, 12, 30])
def test_the_whole_budget_holds(sdk, budget):
    results = sdk.search.create(query="rivers", max_results=3, max_tokens=budget).results
    assert budget - 3 < sum(count_tokens(result.snippet) for result in results) <= budget


@pytest.mark.parametrize(
    "option",
    [
        {"last_updated_after_filter": "01/01/2026"},
        {"search_after_date_filter": "2026-01-01"},
        {"search_language_filter": ["en", "fr"]},
        {"search_mode": "sec"},
        {"search_type": "people"},
        {"max_results": 21},
    ],
    ids=str,
)
def test_what_cannot_be_honoured_is_refused_by_name(sdk, option):
    with pytest.raises(perplexity.BadRequestError, match=next(iter(option))):
        sdk.search.create(query="rivers", **option)


def test_errors_become_the_sdks_own_exceptions(sdk, spent_key):
    for key, error in [
        ("wrong", perplexity.AuthenticationError),
        (spent_key, perplexity.RateLimitError),
        (UNLUCKY_KEY, perplexity.InternalServerError),
    ]:
        with pytest.raises(error):
            sdk.with_options(api_key=key).search.create(query=fresh())


def test_the_path_or_the_body_names_the_engine(sdk, gateway):
    def post(engine, client=sdk):
        return client.post(f"/search/{engine}", body={"query": fresh()}, cast_to=object)

    assert post("searxng")["warnings"] == []
    assert post("brave")["warnings"][0].startswith("fallback: searxng stood in for brave")
    with pytest.raises(perplexity.BadRequestError, match="Did you mean"):
        post("bravo")
    with pytest.raises(perplexity.PermissionDeniedError):
        post("searxng", sdk.with_options(api_key=UNLUCKY_KEY))
    body = {"query": fresh(), "search_tool_name": "brave"}
    response = gateway.post("/v1/search", json=body, headers=bearer())
    assert response.headers["X-Sluice-Warnings"] == "fallback"
