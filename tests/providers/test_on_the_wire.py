"""Each engine through the real gateway and its HTTP clients."""

from datetime import date

import pytest

from providers.registry import engines
from tests.providers.kit import KEY, as_seen, build
from tests.providers.standins import NAMES, fixtures, settings_for
from tests.support.gateway import ThreadServer, environment, statuses, urls
from tests.support.web import Web

TEXT = 'a < b && C++ "exact" 🌊 المد'


@pytest.fixture(scope="module")
def vendors():
    web = Web()
    yield web
    web.close()


@pytest.fixture(scope="module")
def gateway(vendors, tmp_path_factory):
    settings = {}
    for name in NAMES:
        settings[f"engines__{name}__base_url"] = vendors.url
        section = engines()[name].capabilities.account or name
        own = settings_for(name) | {"rate": "off", "timeout": 30}
        settings |= {f"engines__{section}__{key}": value for key, value in own.items()}
    server = ThreadServer(tmp_path_factory.mktemp("gateway"), environment(vendors, **settings))
    yield server
    server.kill()


@pytest.mark.parametrize("name", NAMES)
def test_the_request_arrives_as_built_and_its_hits_come_back(gateway, vendors, name):
    ends = engines()[name].capabilities.ends
    if ends and date.today() >= ends:
        pytest.skip("the vendor has shut it down, so the gateway no longer calls it")
    expected = fixtures(name)
    vendors.seen.clear()
    vendors.on("/*", list(expected.HITS) if isinstance(expected.HITS, list) else expected.HITS)
    reply = gateway.search(TEXT, search_engine=name, fallback=False, timeout=50)
    assert statuses(reply.json()) == [(name, "ok")]
    assert urls(reply.json()) == [hit.url for hit in expected.PAGE.hits]
    assert KEY not in reply.text
    request, seen = build(name, text=TEXT), vendors.seen[0]
    built = as_seen(request)
    assert (seen.method, seen.path, seen.params) == (built.method, built.path, built.params)
    assert built.headers.items() <= seen.headers.items()
    assert (seen.json if request.json else seen.form) == (request.json or request.form or {})
