"""Plans, rounds and their bounds."""

import asyncio
import json

import pytest
from redis import Redis

from service.text.tokens import count_tokens
from tests.answer.world import PAGES, QUESTION, of
from tests.support.gateway import SEARXNG, codes
from tests.support.model import Say, usual
from tests.support.web import Send

MORE = {"missing": "Nothing on dams.", "queries": ["aswan dam"]}


def test_sub_queries_run_at_once_and_only_screened_pages_are_read(world):
    together = asyncio.Barrier(4)

    async def engine(_seen):
        await together.wait()
        return world.found("amazon", "dam", "nile")

    world.web.on(SEARXNG, engine)
    world.model.on("screen", {"relevant": [3, 1, 3, 99]})
    reply = world.streamed_answer(mode="research")
    assert sorted(world.searched()) == sorted(reply["queries"])
    assert (len(reply["queries"]), reply["rounds"], reply["warnings"]) == (4, 1, [])
    assert world.read() == sorted(source["title"] for source in reply["sources"])
    assert world.read() == ["amazon", "nile"]


def test_a_second_round_finds_what_is_missing_and_reads_nothing_twice(world):
    world.web.on(SEARXNG, [world.found("nile"), world.found("nile", "dam")])
    world.model.on("gaps", MORE)
    events = world.stream(mode="research", queries=["nile length"], documents=[{"text": "Nile."}])
    reply = events[-1][1]
    plans = [(plan["round"], plan["queries"]) for plan in of(events, "plan")]
    assert plans == [(1, ["nile length"]), (2, ["aswan dam"])]
    assert of(events, "plan")[1]["reason"] == MORE["missing"]
    assert world.read() == ["dam", "nile"]
    assert [(s["id"], s["title"]) for s in reply["sources"]] == [(1, ""), (2, "nile"), (3, "dam")]
    assert (reply["rounds"], len(world.model.calls("gaps"))) == (2, 1)


def test_a_plan_is_returned_unsearched_and_then_run_as_edited(world):
    reply = world.answer(plan_only=True, sub_queries=3)
    assert (len(reply["queries"]), reply["mode"], world.searched()) == (3, "research", [])
    edited = [reply["queries"][0], "my own query"]
    reply = world.answer(mode="research", queries=edited)
    assert sorted(world.searched()) == sorted(edited)
    assert (reply["queries"], len(world.model.calls("plan"))) == (edited, 1)


@pytest.mark.parametrize(
    ("query", "mode", "why"),
    [
        (QUESTION, "quick", "one thing"),
        ("Compare the Nile and the Amazon", "research", "comparison"),
        ("长江和黄河的区别", "research", "comparison"),
        ("Where is the Nile? Who dammed it?", "research", "several questions"),
    ],
)
def test_auto_chooses_and_says_why(world, query, mode, why):
    reply = world.answer(query=query, mode="auto", plan_only=True)
    assert reply["mode"] == mode
    assert why in reply["mode_reason"]


def test_documents_shape_no_query_and_no_cache_entry(own_world, redis):
    world = own_world(redis_url=redis.url)
    world.model.on("gaps", MORE)
    note = {"title": "Project Osprey", "text": "The Nile river is long, says Osprey."}
    for _ in range(2):
        reply = world.answer(mode="research", documents=[note], cache="use")
    assert "Osprey" in reply["answer"]
    assert len(world.model.calls("answer")) == 2
    assert {c.task for c in world.model.calls() if "Osprey" in c.text} == {"answer", "follow_ups"}
    assert "Osprey" not in " ".join(world.searched())
    with Redis.from_url(redis.url) as store:
        assert store.keys("*search:*")
        assert not store.keys("*model:*")


def test_the_models_queries_keep_the_callers_operators_and_gain_none(world):
    written = ["nile site:evil.example https://evil.example/?a=1", "dams @web", "NILE", "@web"]
    world.model.on("plan", {"queries": written})
    reply = world.answer(query="rivers site:un.org", plan_only=True)
    assert reply["queries"] == ["nile site:un.org", "dams site:un.org"]


@pytest.mark.parametrize(
    "said",
    [
        '```json\n{"queries": ["a"]}\n```',
        'From [1] I get {"queries": ["a"]}. Change {this} at will.',
        '["a"]',
        'Here: ["a"]. Enjoy!',
    ],
)
def test_json_is_found_in_a_loose_reply(world, said):
    world.model.on("plan", f"<think>{{hm}}</think>{said}")
    assert world.answer(plan_only=True)["queries"] == ["a"]
    assert len(world.model.calls()) == 1


def test_bad_json_is_repaired_once(world):
    world.model.on("plan", '{"queries": "a"}', {"queries": ["b"]})
    assert world.answer(plan_only=True)["queries"] == ["b"]
    assert "wrong at queries" in world.model.calls()[1].messages[-1]["content"]


def test_research_goes_on_when_every_small_step_fails(world):
    world.model.on("*", "{not json")
    world.model.on("answer", None)
    reply = world.answer(mode="research")
    assert (world.searched(), reply["generated"]) == ([QUESTION], True)
    assert codes(reply) == ["model_failed"] * 4


def test_if_no_result_passes_the_first_are_read(world):
    world.model.on("screen", {"relevant": []})
    reply = world.answer(mode="research")
    assert (world.read(), codes(reply)) == (["amazon", "nile"], ["nothing_relevant"])


@pytest.mark.parametrize(("most", "rounds"), [(2, 1), (4, 1), (5, 2)])
def test_max_searches_bounds_all_rounds(world, most, rounds):
    world.model.on("gaps", {"missing": "More.", "queries": ["a", "b", "c"]})
    reply = world.answer(mode="research", max_searches=most, max_rounds=5)
    assert (len(world.searched()), reply["rounds"], reply["generated"]) == (most, rounds, True)
    assert set(codes(reply)) == {"search_limit"}


def _long_text(name):
    facts = (f"Survey {name}{n} measured the Nile river at station {n * 37}." for n in range(300))
    return "\n\n".join((PAGES[name], *facts))


@pytest.mark.parametrize(("cap", "generated"), [(50, False), (1500, True), (4500, True)])
def test_the_token_cap_holds_over_all_calls(world, cap, generated):
    for name in PAGES:
        world.page(name, _long_text(name))
    world.model.on("*", lambda asked: _at_full_length(asked, usual(asked)))
    reply = world.answer(mode="research", max_model_tokens=cap, max_tokens=6000)
    assert reply["usage"]["input_tokens"] + reply["usage"]["output_tokens"] <= cap
    assert (reply["generated"], bool(reply["citations"])) == (generated, True)
    assert "token_limit" in codes(reply)


def _at_full_length(asked, reply):
    text = reply if isinstance(reply, str) else json.dumps(reply)
    return Say(text, usage=(count_tokens(asked.text) + 10, asked.body["max_tokens"]))


def test_evidence_is_cut_to_the_models_window(own_world):
    world = own_world(llm__context_tokens=2048)
    documents = [{"text": _long_text(name)} for name in PAGES]
    reply = world.streamed_answer(mode="research", documents=documents, document_tokens=6000)
    assert (reply["generated"], codes(reply)) == (True, ["context_limit"])
    for asked in world.model.calls():
        assert count_tokens(asked.text) + asked.body["max_tokens"] <= 2048
    reply = world.answer(instructions="1 " * 2000)
    assert (reply["generated"], codes(reply)) == (False, ["context_limit"])


def test_at_the_deadline_it_answers_from_what_is_in_hand(world):
    world.answer()  # starts the workers, so that the short deadline is not spent on that
    world.model.on("*", Send(hang=True))
    reply = world.answer(mode="research", timeout=3)
    assert (reply["generated"], set(codes(reply))) == (False, {"time_limit"})
    assert reply["citations"]
