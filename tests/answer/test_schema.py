"""`schema` and `data`."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.gateway import codes
from tests.support.model import refusal

SCHEMA = {
    "type": "object",
    "properties": {"km": {"$ref": "#/$defs/length"}, "page": {"type": "string"}},
    "required": ["km"],
    "$defs": {"length": {"type": "integer", "minimum": 1}},
}


def test_data_is_valid_and_comes_with_a_cited_answer(world):
    world.model.on("data", '```json\n{"km": 6650, "page": "https://evil.example/a"}\n```')
    reply = world.streamed_answer(schema=SCHEMA)
    assert reply["data"] == {"km": 6650, "page": ""}
    assert reply["citations"]
    assert codes(reply) == ["link_removed"]
    assert world.model.calls("data")[0].body["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_mismatch_is_shown_to_the_model_and_repaired(world):
    world.model.on("data", {"km": "long"}, {"km": 6650})
    assert world.answer(schema=SCHEMA)["data"] == {"km": 6650}
    assert "$.km, 'long' is not of type" in world.model.calls("data")[1].messages[-1]["content"]


def test_a_url_that_the_schema_demands_is_no_invention(world):
    reply = world.answer(schema={"properties": {"@context": {"enum": ["https://schema.org"]}}})
    assert reply["data"] == {"@context": "https://schema.org"}


@pytest.mark.parametrize(
    ("said", "cause"),
    [({"km": 0}, "minimum"), ('{"km": NaN}', "not JSON"), ('{"km": 1, "a": 1e999}', "too large")],
)
def test_a_second_mismatch_is_an_error_that_keeps_the_answer(world, said, cause):
    world.model.on("data", said)
    response = world.post(schema=SCHEMA)
    reply = response.json()
    assert (response.status_code, reply["data"], reply["generated"]) == (502, None, True)
    assert reply["error"].startswith("schema_mismatch: ")
    assert cause in reply["error"]
    assert len(world.model.calls("data")) == 2


def test_a_failed_model_leaves_passages_and_no_data(world):
    world.model.on("*", refusal(401, "No"))
    reply = world.answer(schema=SCHEMA)
    assert (reply["data"], reply["generated"], codes(reply)) == (None, False, ["model_failed"] * 2)


def test_a_schema_that_the_server_refuses_changes_nothing_for_others(world):
    world.model.on("data", lambda c: refusal(400, "No") if "response_format" in c.body else [6650])
    assert world.answer(schema={"type": "array"})["data"] == [6650]
    world.answer(plan_only=True)
    assert world.model.calls("plan")[0].body["response_format"]["type"] == "json_schema"


def test_a_recursive_schema_works(world):
    world.model.on("data", {"next": {"next": {}}})
    schema = {"type": "object", "properties": {"next": {"$ref": "#"}}}
    assert world.answer(schema=schema)["data"] == {"next": {"next": {}}}


def _doubling(depth):
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(depth)}
    return {"$ref": "#/$defs/d0", "$defs": {**steps, f"d{depth}": {}}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (lambda url: {"properties": {"a": {"$ref": f"{url}/a.json"}}}, "remote $ref"),
        (lambda url: {"$id": f"{url}/", "items": [{"$dynamicRef": "a.json"}]}, "remote $ref"),
        (lambda _: {"properties": {"a": {"$ref": "#/$defs/gone"}}}, "points at nothing"),
        (lambda _: {"$ref": "#"}, "back to itself"),
        (lambda _: {"type": "thing"}, "$.type"),
        (lambda _: {"pattern": "("}, "$.pattern"),
        (lambda _: {"title": "x" * 20_001}, "longer than"),
        (lambda _: _doubling(40), "more than 1 s"),
    ],
)
def test_a_bad_schema_is_refused_before_anything_is_called(world, schema, cause):
    response = world.post(schema=schema(world.web.url))
    assert (response.status_code, response.json()["code"]) == (422, "invalid_schema")
    assert cause in response.json()["detail"]
    assert not world.web.seen


def test_a_runaway_pattern_is_stopped_while_others_are_served(world):
    world.model.on("data", f'"{"a" * 60}!"')
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(world.post, schema={"type": "string", "pattern": "^(a+)+$"})
        while not slow.done():
            assert world.server.get("/healthz").status_code == 200
    assert slow.result().status_code == 422
    assert "more than 1 s" in slow.result().json()["error"]
