import os

import pytest

from tests.clients import world
from tests.support.gateway import Server, environment
from tests.support.model import Model
from tests.support.web import Web

os.environ |= {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


@pytest.fixture(scope="session")
def site():
    web = Web()
    world.populate(web)
    yield web
    web.close()


@pytest.fixture(scope="session")
def stand_in(site):
    return Model(site)


@pytest.fixture
def model(stand_in):
    stand_in.reset()  # tests that script nothing still leave their calls behind
    yield stand_in
    stand_in.reset()


@pytest.fixture(scope="session")
def gateway(site, stand_in, tmp_path_factory):
    """One server for all of these tests: keys, a blacklist, a model, and every log line."""
    keys = {"team": world.KEY, "odd": world.ODD_KEY, "unlucky": world.UNLUCKY_KEY}
    keys["rationed"] = "rationed-key"
    env = environment(
        site,
        api_keys=",".join(f"{name}:{key}" for name, key in keys.items()),
        key_in_path=True,
        route="searxng",
        engines__brave__api_key="brave-key",
        callers__unlucky__engines="brave",
        blacklist="127.0.0.1/banned",
        log_level="debug",
        log_queries=True,
        callers__rationed__rate_limit="1/day",
        **stand_in.settings,
    )
    server = Server(tmp_path_factory.mktemp("gateway"), env)
    # A page worker's start could outlast the deadline of whichever test came first.
    server.post("/fetch", json={"url": f"{site.url}/page/0", "timeout": 50}, headers=world.bearer())
    yield server
    server.kill()


@pytest.fixture
def spent_key(gateway):
    """A key whose rate limit is used up."""
    gateway.get("/usage", headers=world.bearer("rationed-key"))
    return "rationed-key"
