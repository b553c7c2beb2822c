"""A small web about rivers, a model, and a gateway in front of both."""

import json
from contextlib import contextmanager

from tests.support.gateway import SEARXNG, result, searxng
from tests.support.model import Model

QUESTION = "How long is the Nile river?"
PAGES = {
    "nile": "The Nile river is 6,650 km long. It flows north through eleven countries, and ends in "
    "a wide delta on the Mediterranean Sea. Its summer flood made farming possible in Egypt.",
    "amazon": "The Amazon river carries more water than the Nile river does. Some surveys find "
    "it longer, because they start from a more distant spring high in the Peruvian Andes.",
    "dam": "The Aswan dam has held back the Nile river since 1970. Its reservoir stores two years "
    "of the flow, and its turbines once made half of the electricity that Egypt used.",
}
LENGTH = "The Nile is 6,650 km long [1]."


class World:
    """Every search finds the pages `nile` and `amazon`, until a test says otherwise.

    Unless it `reads`, requests use snippets alone, which saves starting the page workers.
    """

    def __init__(self, web, reads=False):
        self.web, self.model, self.server = web, Model(web), None
        self._reads = reads
        self.reset()

    def reset(self):
        self.web.seen.clear()
        self.model.reset()
        for name, text in PAGES.items():
            self.page(name, text)
        self.web.on(SEARXNG, self.found("nile", "amazon"))

    def start(self, serve, **settings):
        self.server = serve(**self.model.settings | settings)
        return self

    def page(self, name, text, **options):
        return self.web.on(f"/page/{name}", text, type="text/plain; charset=utf-8", **options)

    def found(self, *names, **fields):
        results = [
            result(n, url=f"{self.web.url}/page/{name}", title=name, content=_snippet(name))
            for n, name in enumerate(names, 1)
        ]
        return searxng(results, **fields)

    def searched(self):
        return [(seen.params | seen.form)["q"] for seen in self.web.calls(SEARXNG)]

    def read(self):
        return sorted(seen.path.rpartition("/")[2] for seen in self.web.calls("/page/"))

    def _body(self, path, fields):
        pages = {} if self._reads or path == "/search" else {"max_pages": 0}
        return {"query": QUESTION, "cache": "off", **pages, **fields}

    def post(self, path="/answer", **fields):
        return self.server.post(path, json=self._body(path, fields))

    def answer(self, **fields):
        response = self.post(**fields)
        assert response.status_code == 200, response.text
        return response.json()

    @contextmanager
    def open(self, path="/answer", **fields):
        """A stream's response, and its events as they come. A heartbeat is `(":", None)`."""
        body = self._body(path, {"stream": True, **fields})
        with self.server.client.stream("POST", path, json=body) as response:
            yield response, _events(response)

    def stream(self, path="/answer", **fields):
        with self.open(path, **fields) as (_, events):
            return [event for event in events if event[0] != ":"]

    def streamed_answer(self, **fields):
        """The reply, once the stream's promises are checked."""
        *events, (last, reply) = self.stream(**fields)
        assert last == "done", reply
        assert not {"done", "error"} & {name for name, _ in events}
        deltas = of(events, "delta")
        assert "".join(delta["text"] for delta in deltas) == reply["answer"]
        assert [each for delta in deltas for each in delta["citations"]] == reply["citations"]
        assert of(events, "source") == reply["sources"]
        return reply


def _snippet(name):
    return PAGES[name].partition(". ")[0] + "."


def _events(response):
    name = None
    for line in response.iter_lines():
        if line.startswith(":"):
            yield ":", None
        elif line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def of(events, name):
    return [data for event, data in events if event == name]
