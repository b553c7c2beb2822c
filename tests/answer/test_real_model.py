"""/answer against a real llama-server. It checks the protocol: the model is too small to be good.

Tests stay on loopback, so `python scripts/smollm.py` fetches the server and the model beforehand.
"""

import os

import httpx2
import pytest

from tests.answer.world import World
from tests.support.gateway import codes
from tests.support.processes import ROOT, Process, free_port, need, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]

PREPARE = "run `python scripts/smollm.py`"
MODEL = ROOT / ".tools" / "smollm" / "smollm2-135m-instruct.gguf"
# Too few tokens for follow-up questions, which take this model longer than its answers.
BRIEF = {"timeout": 300, "max_model_tokens": 4000}
SCHEMA = {
    "type": "object",
    "properties": {"river": {"enum": ["Nile", "Amazon"]}, "in_africa": {"type": "boolean"}},
    "required": ["river", "in_africa"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    port = free_port()
    command = [need("llama-server", PREPARE), "--offline", "--no-webui"]
    if not MODEL.exists():
        outcome = pytest.fail if os.environ.get("SLUICE_TEST_REQUIRE_TOOLS") else pytest.skip
        outcome(f"the model is not installed: {PREPARE}")
    command += ["-m", MODEL, "--host", "127.0.0.1", "--port", port]
    command += ["-t", 1, "-c", 4096, "-np", 2]
    server = Process(command, port, tmp_path_factory.mktemp("llama") / "log")
    url = f"http://127.0.0.1:{port}"
    try:
        wait_until(lambda: httpx2.get(f"{url}/health").status_code == 200, "the model to load")
        yield url
    finally:
        server.kill()


@pytest.fixture
def real(llama, web, gateway):
    settings = {"context_tokens": 2048, "max_output_tokens": 100, "temperature": 0, "timeout": 280}
    settings = {f"llm__{name}": value for name, value in settings.items()}
    world = World(web, reads=True).start(gateway, llm__base_url=f"{llama}/v1", **settings)
    world.server.client.timeout = 320
    return world


def assert_written_by_the_model(reply):
    print({name: reply[name] for name in ("answer", "data", "follow_ups", "warnings", "usage")})
    assert reply["generated"]
    assert "6,650" in reply["answer"]
    assert reply["usage"]["output_tokens"] > 0


def test_a_plain_answer(real):
    assert_written_by_the_model(real.answer(**BRIEF))


def test_a_streamed_answer(real):
    assert_written_by_the_model(real.streamed_answer(style="list", **BRIEF))


def test_an_answer_with_a_schema(real):
    reply = real.answer(schema=SCHEMA, **BRIEF)
    assert_written_by_the_model(reply)
    assert reply["data"]["river"] in ("Nile", "Amazon")
    assert isinstance(reply["data"]["in_africa"], bool)


def test_the_server_takes_the_schemas_of_our_own_tasks(real):
    reply = real.answer(path="/search", screen=True, timeout=300)
    print(reply["warnings"], reply["usage"])
    assert set(codes(reply)) <= {"screened"}
    assert reply["usage"]["output_tokens"] > 0
