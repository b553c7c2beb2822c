"""The promises of `stream: true`, on each route that has it."""

import asyncio
import json
import socket
import threading
from http.client import HTTPConnection

import pytest

from service.api import streaming
from tests.answer.world import LENGTH, QUESTION, of
from tests.support.gateway import BRAVE, SEARXNG, brave
from tests.support.model import Say
from tests.support.processes import wait_until

ROUTES = ["/search", "/context", "/answer"]


class Hold:
    """Keeps an upstream from answering until the test lets it."""

    def __init__(self):
        self.open = threading.Event()

    async def wait(self):
        while not self.open.is_set():
            await asyncio.sleep(0.01)

    def before(self, send):
        async def answer(_seen):
            await self.wait()
            return send

        return answer


@pytest.fixture
def silent():
    """An upstream that accepts connections and never answers, and its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


def called(listener):
    connection, _ = listener.accept()
    connection.settimeout(30)
    assert connection.recv(1)
    return connection


def wait_for_close(connection):
    with connection:
        while connection.recv(2**16):
            pass


def until(events, name):
    return next(data for event, data in events if event == name)


@pytest.mark.parametrize("path", ROUTES)
def test_events_and_heartbeats_leave_before_any_upstream_returns(world, path, monkeypatch):
    monkeypatch.setattr(streaming, "HEARTBEAT_SECONDS", 0.05)
    hold = Hold()
    world.web.on(SEARXNG, hold.before(world.found("nile")))
    with world.open(path) as (response, events):
        assert response.headers["content-type"].startswith("text/event-stream")
        assert response.headers["x-accel-buffering"] == "no"
        assert "no-transform" in response.headers["cache-control"]
        assert "content-encoding" not in response.headers
        assert next(events)[0] == "status"
        until(events, ":")
        hold.open.set()
        names = [name for name, _ in events]
    assert names[-1] == "done"
    assert (names.count("done"), names.count("error"), names.count("results")) == (1, 0, 1)


@pytest.mark.parametrize("path", ROUTES)
def test_done_holds_the_ordinary_reply(world, path):
    def steady(value):
        if isinstance(value, dict):
            clocks = ("seconds", "search_time", "retrieved_at")
            return {key: steady(item) for key, item in value.items() if key not in clocks}
        return [steady(item) for item in value] if isinstance(value, list) else value

    assert steady(world.stream(path)[-1][1]) == steady(world.answer(path=path))


@pytest.mark.parametrize("path", ROUTES)
def test_a_refusal_is_the_one_last_event(own_world, path):
    world = own_world(api_keys="ann:key-a", callers__ann__engines="wikipedia")
    world.server.client.headers["X-API-Key"] = "key-a"
    events = world.stream(path, search_engine="searxng")
    assert [name for name, _ in events if name in ("done", "error")] == ["error"]
    assert events[-1][1]["status"] == 403


def test_each_engines_results_leave_as_they_land(own_world):
    world, hold = own_world(engines__brave__api_key="brave-key"), Hold()
    world.web.on(BRAVE, hold.before(brave(3)))
    with world.open("/search", search_engine=["brave", "searxng"]) as (_, events):
        assert until(events, "results")["engines"][0]["name"] == "searxng"
        hold.open.set()
        assert until(events, "results")["engines"][0]["name"] == "brave"
        assert until(events, "done")["total_results_found"] == 5


def test_a_checked_sentence_leaves_while_the_model_is_still_writing(world):
    hold = Hold()
    pieces = ["The Nile is 6,650 km lo", "ng [1] [", "8]. It flows", hold.wait, " north [1]."]
    world.model.on("answer", Say(pieces))
    with world.open() as (_, events):
        assert until(events, "source")["id"] == 1
        first = until(events, "delta")
        hold.open.set()
        rest = list(events)
    assert (first["text"], first["citations"][0]["supported"]) == (LENGTH, True)
    assert [delta["text"] for delta in of(rest, "delta")] == [" It flows north [1]."]


@pytest.mark.parametrize("path", ROUTES)
def test_a_hang_up_drops_the_search_and_starts_nothing_more(own_world, silent, path):
    listener, url = silent
    # Left alone, the search would wait 40 s for a model-backed engine, and then try the next.
    settings = {"engines__claude__base_url": url, "engines__claude__api_key": "claude-key"}
    world = own_world(**settings, engines__claude__timeout=200)
    with world.open(path, search_engine="claude", timeout=200):
        connection = called(listener)
    connection.settimeout(15)
    wait_for_close(connection)
    assert world.server.get("/healthz").status_code == 200
    assert not world.web.seen


@pytest.mark.parametrize("stream", [True, False])
def test_a_hang_up_drops_the_model_and_pays_only_for_the_prompts(own_world, silent, stream):
    listener, url = silent
    world = own_world(llm__base_url=url, llm__input_price=1000, llm__output_price=10_000)
    caller = HTTPConnection("127.0.0.1", world.server.port)
    body = json.dumps({"query": QUESTION, "stream": stream, "max_pages": 0})
    caller.request("POST", "/answer", body, {"Content-Type": "application/json"})
    connections = [called(listener), called(listener)]  # the answer and its follow-ups
    caller.close()
    for connection in connections:
        wait_for_close(connection)

    def spent():
        return world.server.get("/usage").json()["day"]

    wait_until(lambda: 0.4 < spent()["estimated_cost"] < 1, "the reserve to be given back", 10)
    assert spent()["upstream_calls"] == 3
