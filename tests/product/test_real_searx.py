"""The whole job, through a real metasearch server."""

import gzip
import json
import os
from pathlib import Path

import pytest
import yaml

from tests.support.gateway import statuses
from tests.support.processes import Process, free_port, need
from tests.support.web import Send

EXAMPLE_SETTINGS = Path("/usr/share/doc/searx/examples/settings.yml")


@pytest.fixture(scope="module")
def searx(module_web, tmp_path_factory):
    """Searx with one engine, which is the stand-in's /index."""
    program = need("searx-run", "`apt-get install searx`, on Debian 12")
    folder, port = tmp_path_factory.mktemp("searx"), free_port()
    settings = yaml.safe_load(EXAMPLE_SETTINGS.read_text())
    settings["server"] |= {"port": port, "bind_address": "127.0.0.1", "secret_key": "for tests"}
    settings["enabled_plugins"] = []
    settings["engines"] = [
        {
            "name": "index",
            "shortcut": "ix",
            "engine": "json_engine",
            "enable_http": True,
            "timeout": 20,
            "search_url": f"{module_web.url}/index?q={{query}}",
            **{f"{part}_query": part for part in ("results", "url", "title", "content")},
        }
    ]
    (folder / "settings.yml").write_text(yaml.safe_dump(settings))
    env = os.environ | {"SEARX_SETTINGS_PATH": str(folder / "settings.yml")}
    process = Process(["/usr/bin/python3", program], port, folder / "log", env=env)
    yield f"http://127.0.0.1:{port}"
    process.kill()


@pytest.fixture(scope="module")
def server(module_serve, searx):
    return module_serve(engines__searxng__base_url=searx)


def index(web, *pages):
    results = [{"url": url, "title": title, "content": title} for url, title in pages]
    web.on("/index", Send(json={"results": results}))


def test_a_command_word_reaches_searxs_engine_as_a_word(server, module_web):
    index(module_web, ("https://rust.example/", "Rust"))
    reply = server.search("!ix rust <3", search_engine="searx", timeout=60).json()
    assert statuses(reply) == [("searxng", "ok")]
    assert module_web.calls("/index")[-1].params["q"] == '"!ix" rust "<3"'


def test_context_cites_real_pages_inside_the_budget(server, module_web, test_data):
    folder = test_data / "extraction"
    with (folder / "truth.jsonl").open() as lines:
        labels = [label for label in map(json.loads, lines) if label["type"] == "documentation"][:5]
    pages = []
    for label in labels:
        html = gzip.decompress((folder / "pages" / f"{label['id']}.html.gz").read_bytes())
        pages.append((module_web.on(f"/page/{label['id']}", html), label["title"]))
    index(module_web, *pages)

    reply = server.context(labels[2]["title"], max_tokens=400, timeout=60).json()

    assert 0 < reply["tokens"] <= 400
    assert (reply["sources"][0]["url"], reply["sources"][0]["kind"]) == (pages[2][0], "page")
    text = server.fetch(pages[2][0], max_chars=2_000_000).json()["pages"][0]["text"]
    for passage in reply["sources"][0]["passages"]:
        assert text[passage["start"] : passage["end"]] == passage["text"]
