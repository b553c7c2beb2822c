"""What engines do beyond one request and one reply."""

from dataclasses import replace

import pytest

from providers.engine import Hit
from providers.errors import RateLimited, Rejected
from providers.registry import engines
from tests.providers.fixtures import arxiv, claude, openai, pubmed, searxng, serper
from tests.providers.kit import PLAIN_QUERY, account_for, answer, build, changes, converse, page_of
from tests.providers.standins import fixtures, results_reply

TIDES = {"title": "Tides", "url": "https://sea.example/"}


def test_serper_repeats_a_refused_query_without_operators_and_filters_here():
    query = replace(
        PLAIN_QUERY,
        text='"high water" -surf',
        site_blacklist=("spam.example",),
        content_country="DE",
    )
    hits = [Hit("Surf", "https://sea.example/s"), Hit("Tides", "https://sea.example/t")]

    def free_account(seen):
        refused = serper.FAILURES["pattern refused twice"][0]
        return refused if '"' in seen.json["q"] else results_reply("serper", seen, hits)

    (_, refusal), (request, page) = converse("serper", free_account, query)
    assert refusal.searches == 0
    assert (request.json["q"], request.applied) == ("high water", {"content_country"})
    assert request.warnings[0].startswith("operators_dropped: ")
    assert page.hits == (hits[1],)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        (
            "claude",
            {"error": {"message": "tools.0.user_location: Country code NZ is not supported"}},
        ),
        ("kagi", {"errors": [{"code": "search.invalid", "message": "Unknown region"}]}),
        ("serpapi", {"error": "Unsupported `nz` - gl parameter."}),
        ("tavily", {"detail": {"error": "Invalid country."}}),
    ],
)
def test_a_refused_country_is_dropped_once_and_never_fails_the_search(name, error):
    query, refusal = replace(PLAIN_QUERY, content_country="NZ"), answer(error, 400)
    (_, first), (request, _) = converse(name, [refusal, fixtures(name).EMPTY], query)
    assert first.searches == 0
    assert changes(build(name), request) == {}
    assert request.warnings == (f"filter_unsupported: {name} refused content_country",)
    with pytest.raises(Rejected):
        converse(name, refusal, query)


def test_claude_stops_continuing_a_turn_that_stays_paused():
    steps = converse("claude", claude.message(claude.searched([TIDES]), stop="pause_turn"))
    page = steps[-1][1]
    assert (len(steps), page.hits) == (3, (Hit(**TIDES),))
    assert page.warnings == ("partial_results: claude had not finished after 3 turns",)


def test_one_failed_search_of_a_model_keeps_the_others_results():
    replies = {
        "claude": claude.message(claude.failed("unavailable"), claude.searched([TIDES])),
        "openai": openai.response(openai.searched(status="failed"), openai.searched([TIDES])),
    }
    for name, reply in replies.items():
        page = page_of(name, reply)
        assert page.hits == (Hit(**TIDES),)
        assert page.warnings[0].startswith("partial_results: ")


def test_pubmed_says_which_words_it_searched_without():
    lost = "<WarningList><QuotedPhraseNotFound>spring tide</QuotedPhraseNotFound></WarningList>"
    query = replace(PLAIN_QUERY, exact_terms=("spring tide",))
    (_, first), (request, _) = converse(
        "pubmed", [pubmed.found(30, notes=lost), pubmed.HITS[1]], query
    )
    assert first.warnings == (
        "terms_ignored: NCBI found nothing for spring tide, and searched without it",
    )
    assert "exactTerms" not in request.applied


def test_pubmed_central_says_when_it_did_not_sort():
    note = "<WarningList><OutputMessage>Unknown sort schema ignored</OutputMessage></WarningList>"
    replies = [pubmed.found(30, notes=note), fixtures("pubmed_central").HITS[1]]
    (_, first), (request, _) = converse(
        "pubmed_central", replies, replace(PLAIN_QUERY, sort="date")
    )
    assert first.warnings[0].startswith("filter_unsupported: ")
    assert request.applied == set()


def test_arxiv_links_to_the_pdfs_when_asked_for_them():
    for fields in ({"file_type": "pdf"}, {"text": "tides filetype:pdf"}):
        assert (
            page_of("arxiv", arxiv.HITS, **fields).hits[0].url
            == "https://arxiv.org/pdf/2603.00001v1"
        )


def test_searxng_stops_paging_when_a_page_adds_nothing():
    more = page_of("searxng", searxng.HITS).more
    [(_, page)] = converse("searxng", searxng.HITS, request=more)
    assert (page.hits, page.more) == ((), None)


def test_searxng_sends_the_chosen_engines():
    account = account_for("searxng", engines="mojeek,qwant")
    request = engines()["searxng"].build(PLAIN_QUERY, account)
    assert changes(build("searxng"), request) == {"?engines": "mojeek,qwant"}


def test_web_iq_gives_its_wait_in_the_body():
    with pytest.raises(RateLimited) as raised:
        converse("bing_webiq", answer({"retryAfter": "30s"}, 430))
    assert raised.value.retry_after == 30


def test_kimi_bills_only_a_search_with_results_and_more_for_pro():
    kimi = fixtures("kimi")
    assert page_of("kimi", kimi.EMPTY).searches == 0
    assert page_of("kimi", kimi.HITS, site_whitelist=("sea.example",)).cost == 0.003


def test_pubmeds_next_page_is_another_search_for_ids():
    page = page_of("pubmed", [pubmed.found(30, 20, 10, total=50), pubmed.HITS[1]])
    assert changes(build("pubmed"), page.more) == {"?retstart": "3"}
    assert converse("pubmed", pubmed.HITS, request=page.more)[-1][1] == pubmed.PAGE
