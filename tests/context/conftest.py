import pytest

from tests.support.gateway import result, searxng


@pytest.fixture(scope="module")
def gateway(module_serve, tmp_path_factory):
    """It waits for every page, however busy the machine is, and has no rerank model."""
    empty = tmp_path_factory.mktemp("no-model")
    return module_serve(context__model_path=empty, context__straggler_wait=60)


@pytest.fixture
def publish(module_web, request):
    """Serves Markdown pages, or `Send`s, as the search results, and returns their URLs."""

    def publish(*pages):
        module_web.seen.clear()
        urls = [
            module_web.on(f"/{request.node.originalname}/{n}", page, type="text/markdown")
            for n, page in enumerate(pages)
        ]
        results = [result(n, url=url) for n, url in enumerate(urls)]
        module_web.on("/searxng/search", searxng(results))
        return urls

    return publish
