"""`expand`, `screen` and `summarize` on /search."""

import pytest
from redis import Redis

from tests.answer.world import PAGES, QUESTION
from tests.support.gateway import SEARXNG, codes, searxng
from tests.support.model import refusal
from tests.support.web import Send

ALL = {"expand": True, "screen": True, "summarize": True}


def search(world, **fields):
    return world.answer(path="/search", **fields)


def titles(reply):
    return [result["title"] for result in reply["results"]]


def test_expand_fuses_the_models_queries_with_the_callers(world):
    world.model.on("plan", {"queries": ["aswan", QUESTION]})
    pages = {"aswan": world.found("dam", "nile"), QUESTION: world.found("amazon", "nile")}
    world.web.on(SEARXNG, lambda seen: pages[(seen.params | seen.form)["q"]])
    reply = search(world, expand=True)
    assert (reply["queries"], reply["search_query"]) == ([QUESTION, "aswan"], QUESTION)
    assert titles(reply) == ["nile", "amazon", "dam"]


def test_screen_drops_results_and_keeps_the_order(world):
    world.web.on(SEARXNG, world.found("nile", "amazon", "dam"))
    world.model.on("screen", {"relevant": [3, 1]})
    reply = search(world, screen=True, fetch_pages=3)
    assert (titles(reply), reply["total_results_found"]) == (["nile", "dam"], 2)
    assert (world.read(), codes(reply)) == (["dam", "nile"], ["screened"])


@pytest.mark.parametrize("prose", ["It is long [1].", "[1] says that it is long."])
def test_a_citation_in_prose_is_no_list_of_results(world, prose):
    world.model.on("*", prose)
    reply = search(world, screen=True)
    assert (titles(reply), codes(reply)) == (["nile", "amazon"], ["model_failed"])


def test_summaries_go_to_their_own_results(world):
    summaries = [{"id": 2, "summary": "Wet [4] (https://evil.example)."}, {"id": 0, "summary": "x"}]
    world.model.on("summarize", {"summaries": summaries})
    reply = search(world, summarize=True)
    assert [result["summary"] for result in reply["results"]] == [None, "Wet."]
    assert codes(reply) == ["summary_missing"]


def test_each_is_one_call_and_is_cached_across_replicas(own_world, gateway, redis):
    world = own_world(redis_url=redis.url)
    world.web.on(SEARXNG, searxng(10))
    first = search(world, cache="use", **ALL)
    assert [call.task for call in world.model.calls()] == ["plan", "screen", "summarize"]
    assert all(result["summary"] for result in first["results"])

    again = search(world.start(gateway, redis_url=redis.url), cache="use", **ALL)
    assert (again["results"], again["usage"]["model_calls"]) == (first["results"], 0)
    assert search(world, cache="refresh", **ALL)["usage"]["model_calls"] == 3
    assert search(world, cache="use")["results"][0]["summary"] is None


def test_summaries_are_kept_no_further_than_their_results(own_world, redis, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "nile.txt").write_text(PAGES["nile"])
    settings = {"engines__local__path": folder, "engines__searxng__cache_ttl": 0}
    world = own_world(redis_url=redis.url, **settings)
    for engine in ("local", "searxng"):
        assert search(world, search_engine=engine, cache="use", summarize=True)["results"][0][
            "summary"
        ]
    with Redis.from_url(redis.url) as store:
        assert not [key for key in store.keys("*model:*") if b"lease" not in key]


@pytest.mark.parametrize("fault", ["not json", refusal(401, "No"), Send(hang=True)])
def test_a_failure_leaves_the_plain_result_and_is_not_cached(own_world, fault):
    world = own_world()
    world.model.on("*", fault)
    reply = search(world, cache="use", timeout=2, **ALL)
    assert (titles(reply), reply["error"], len(reply["warnings"])) == (["nile", "amazon"], None, 3)
    world.model.reset()
    assert search(world, cache="use", **ALL)["warnings"] == []


def test_without_a_model_each_is_ignored_with_a_warning(own_world):
    reply = search(own_world(llm__base_url=None), **ALL)
    assert (titles(reply), codes(reply)) == (["nile", "amazon"], ["model_not_configured"] * 3)


def test_a_plain_search_or_context_never_calls_the_model(world):
    assert search(world)["results"]
    assert world.answer(path="/context")["sources"]
    assert not world.model.calls()
