"""Requests as Open WebUI's "external" search and loader send them."""

from tests.clients.world import DELTA, bearer, fresh


def test_a_search_is_a_bare_array(gateway, site):
    body = {"query": fresh(), "count": 3}
    results = gateway.post("/compat/openwebui/search", json=body, headers=bearer()).json()
    assert len(results) == 3
    assert results[0] == {
        "link": f"{site.url}/page/1",
        "title": "Rivers, part 1",
        "snippet": "Fact 1 about rivers and how they carry water to the sea.",
    }


def test_the_loader_keeps_urls_as_sent_and_leaves_out_what_fails(gateway, site):
    urls = [site.url + path for path in ("/moved#top", "/gone", "/map.png", "/page/long")]
    response = gateway.post("/compat/openwebui/load", json={"urls": [*urls, ""]}, headers=bearer())
    moved, long = response.json()
    assert moved["metadata"] == {"source": urls[0], "title": "Rivers, part 1"}
    assert long["page_content"].endswith(DELTA)
    assert response.headers["X-Sluice-Warnings"] == "page_failed"


def test_an_empty_batch_is_empty(gateway):
    assert gateway.post("/compat/openwebui/load", json={"urls": []}, headers=bearer()).json() == []
