import re

from providers.engine import Account, Hit, Reply
from providers.query import Query
from providers.registry import engines
from scripts import engine_table


def test_the_engine_tables_are_current():
    page = engine_table.PATH.read_text("utf-8")
    assert page == engine_table.text(), "run `python -m scripts.engine_table`"
    assert all(page.count(f"\n| `{name}` |") >= 3 for name in engines())


def test_the_example_engine_works():
    page = engine_table.PATH.with_name("add-an-engine.md").read_text("utf-8")
    module = {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], module)
    engine, account = module["ENGINE"], Account(key="key")
    query = Query("tides", content_country="GB", exact_terms=("high water",))
    request = engine.build(query, account)
    assert request.params == {"q": 'tides "high water"', "limit": "10", "country": "uk"}
    assert request.applied == {"content_country", "exactTerms"}
    reply = Reply(200, b'{"results": [{"title": "Tides", "url": "https://sea.example/"}]}')
    assert engine.parse(reply, request, query, account).hits == (
        Hit("Tides", "https://sea.example/"),
    )
