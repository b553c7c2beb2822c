import pytest
from redis import Redis

from tests.support.gateway import SEARXNG, result, searxng, urls
from tests.support.web import Send


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "notes"
    (root / "sub dir").mkdir(parents=True)
    (root / "weirs.md").write_text("# Weirs\n\nA weir raises the level of a river by two metres.")
    (root / "sub dir" / "locks.txt").write_text("Locks lift boats past a weir, in C++ or not.")
    (root / "zh.md").write_text("# 长江\n\n长江是中国最长的河流。", "utf-8")
    (tmp_path / "secret.md").write_text("The weir password is swordfish.")
    (root / "link.md").symlink_to(tmp_path / "secret.md")
    return root


def test_local_finds_files_that_fetch_and_context_then_read(gateway, folder, redis):
    server = gateway(engines__local__path=folder, route="local", redis_url=redis.url)
    reply = server.search("How high do weirs raise a river?", fetch_pages=1).json()
    assert urls(reply) == ["local:///weirs.md", "local:///sub%20dir/locks.txt"]
    assert reply["pages"][0]["text"].startswith("# Weirs")
    assert "two metres" in server.context("How high does a weir raise a river?").json()["context"]
    with Redis(port=redis.port) as client:
        assert not [key for key in client.scan_iter() if b"search" in key or b"page" in key]


def test_nothing_outside_the_folder_is_indexed_or_read(gateway, folder):
    server = gateway(engines__local__path=folder, route="local")
    assert server.search("swordfish").json()["results"] == []
    pages = server.fetch(["local:///link.md", "local:///../secret.md"]).json()["pages"]
    assert [page["error"]["code"] for page in pages] == ["address_forbidden"] * 2


def test_local_reads_operators_and_takes_any_text(gateway, folder):
    server = gateway(engines__local__path=folder, route="local")
    assert urls(server.search("weir -boats").json()) == ["local:///weirs.md"]
    assert urls(server.search('weir "lift boats"').json()) == ["local:///sub%20dir/locks.txt"]
    chinese = server.search("中国最长的河是什么").json()["results"]
    assert [found["title"] for found in chinese] == ["长江"]
    for query in ['NEAR( " * title:', "a < b && c; d | e", "🦦", "AND OR NOT"]:
        assert server.search(query).status_code == 200


def test_the_index_stops_at_its_limit(gateway, folder):
    server = gateway(engines__local__path=folder, route="local", search__local_max_mb=70 / 2**20)
    assert urls(server.search("weir").json()) == ["local:///weirs.md"]


def test_fetch_pages_returns_the_first_that_can_be_read(gateway, web):
    text = {"type": "text/plain"}
    links = [
        web.on("/gone", Send(status=404)),
        web.on("/long", "word " * 2000, **text),
        web.on("/hangs", Send(hang=True)),
        web.on("/short", "A short page.", **text),
        web.on("/spare", "Never needed.", **text),
    ]
    web.on(SEARXNG, searxng([result(n, url=link) for n, link in enumerate(links)]))
    reply = gateway().search(fetch_pages=2, timeout=100).json()
    assert [(page["url"], len(page["text"])) for page in reply["pages"]] == [
        (links[1], 4000),
        (links[3], 13),
    ]
    assert reply["warnings"] == [
        f"page_skipped: {links[0]}: http_error",
        f"page_skipped: {links[2]}: timeout",
    ]


def test_terms_hold_for_the_whole_of_a_long_file(gateway, folder):
    (folder / "long.md").write_text(
        "Dams first.\n" + "Nothing much here.\n" * 3000 + "Coupon last."
    )
    server = gateway(engines__local__path=folder, route="local")
    assert urls(server.search("dams", excludeTerms="coupon").json()) == []
    both = server.search("dams", exactTerms=["dams first", "coupon last"]).json()
    assert urls(both) == ["local:///long.md"]


def test_a_key_that_may_not_search_local_may_not_read_it(gateway, folder):
    server = gateway(engines__local__path=folder, callers__anonymous__engines="searxng")
    assert (
        server.fetch("local:///weirs.md").json()["pages"][0]["error"]["code"] == "address_forbidden"
    )


def test_a_focused_page_lists_only_the_passages_that_max_chars_leaves(gateway, folder):
    server = gateway(engines__local__path=folder)
    whole, cut = (
        server.fetch("local:///weirs.md", query="river level", max_chars=most).json()["pages"][0]
        for most in (1000, 20)
    )
    assert "two metres" in whole["passages"][-1]["text"]
    assert not [passage for passage in cut["passages"] if "two metres" in passage["text"]]
