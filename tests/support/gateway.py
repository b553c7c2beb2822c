"""The real server as a process, with every engine pointed at the loopback stand-in."""

import json
import os
import sys
from pathlib import Path

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from providers.registry import engines
from tests.support.processes import Process, free_port
from tests.support.web import Send

SLUICE = Path(sys.executable).with_name("sluice")


def environment(web, **settings):
    """Variables for a gateway whose engine NAME is `web`'s `/NAME/...`, and that may read `web`.

    Settings are named as their variables are, in lower case and without `SLUICE_`; None unsets
    one. SearXNG alone is configured, unless `settings` give other engines their keys.
    """
    values = {"fetch__allow_networks": "127.0.0.0/8", "drain_delay": 0}
    for name in engines().keys() - {"local"}:
        values[f"engines__{name}__base_url"] = f"{web.url}/{name}"
        values[f"engines__{name}__rate"] = "off"
    values |= settings
    ours = {f"SLUICE_{k.upper()}": str(v) for k, v in values.items() if v is not None}
    return {**os.environ, **ours}


class Server(Process):
    """`get` and `post` take a path; `search`, `fetch` and `context` take a request's fields."""

    def __init__(self, folder, env, *arguments, program=SLUICE):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx2.Client(base_url=self.url, timeout=60)
        self.get, self.post = self.client.get, self.client.post
        command = [program, "serve", "--port", port, *arguments]
        super().__init__(command, port, Path(folder) / f"sluice-{port}.log", env=env, cwd=folder)

    def _up(self):
        try:
            return super()._up() and self.get("/readyz").status_code == 200
        except httpx2.TransportError:
            return False

    def search(self, query="rivers", **fields):
        return self.post("/search", json={"search_query": query, **fields})

    def fetch(self, urls, **fields):
        return self.post("/fetch", json={"urls": urls, **fields})

    def context(self, query, **fields):
        return self.post("/context", json={"query": query, **fields})

    def metric(self, name, headers=None, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics", headers=headers).text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def logs(self):
        return [json.loads(line) for line in self.output().splitlines()]

    def kill(self):
        super().kill()
        self.client.close()


def result(number, **fields):
    """A result in SearXNG's shape."""
    return {
        "url": f"https://site{number}.example/page",
        "title": f"Rivers, part {number}",
        "content": f"Fact {number} about rivers and how they carry water to the sea.",
        **fields,
    }


def searxng(results=10, delay=0, **fields):
    """SearXNG's reply, for `web.on("/searxng/search", ...)`: a count of results, or a list."""
    results = [result(n) for n in range(1, results + 1)] if isinstance(results, int) else results
    body = {"query": "", "results": results, "unresponsive_engines": [], **fields}
    return Send(json=body, delay=delay)
