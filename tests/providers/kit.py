"""What the engines' fixtures share, and a way to run an engine without a socket."""

import json
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from urllib.parse import urlencode, urlsplit

from providers.engine import Account, Reply
from providers.query import Between, Query, Recent
from providers.registry import engines
from tests.support.web import Seen, Send

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
KEY = "k3y-0f-the-0perator-77zq"
MARCH = Between(date(2026, 3, 1), date(2026, 3, 31))

PLAIN_QUERY = Query("tide tables")
FULL_QUERY = Query(
    "tide tables",
    count=15,
    content_country="DE",
    search_lang="de",
    output_lang="fr",
    date_range=Recent("w"),
    safesearch="strict",
    site_blacklist=("spam.example",),
    site_whitelist=("sea.example", "port.example"),
    exact_terms=("spring tide",),
    exclude_terms=("surf",),
    drop_similar=False,
    geolocation="AT",
    result_language="es",
    sort="date",
    topic="general",
    file_type="pdf",
    max_uses=3,
)
# What the filters of FULL_QUERY become where they are written as operators, in Google's way.
OPERATORS = '(site:sea.example OR site:port.example) "spring tide" filetype:pdf -surf'
# A caller's own operators.
OWN_OPERATORS = 'tide OR ebb "high water" -surf site:sea.example -site:ads.sea.example'

CHALLENGE = "<!DOCTYPE html><html><title>Just a moment...</title><p>Solve the captcha.</p></html>"


@dataclass(frozen=True)
class Case:
    """What `query`, a change to PLAIN_QUERY, changes in the request. None is a field removed."""

    query: dict
    sent: dict
    applied: str = ""  # filters, separated by spaces; `safesearch` only if the query sets it
    warns: str = ""  # codes


def case(sent, applied="", warns="", **query):
    return Case(query, sent, applied, warns)


def answer(body, status=200, **headers):
    """A JSON reply. Write `retry_after=` for the header `Retry-After`."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Send(json=body, status=status, headers=headers)


def account_for(name, base_url=None, **options):
    capabilities = engines()[name].capabilities
    for option in capabilities.options:
        if value := f"my-{option.name}" if option.required else option.default:
            options.setdefault(option.name, value)
    key = None if capabilities.key == "none" else KEY
    return Account(base_url or (None if capabilities.origin else "http://searx.test"), key, options)


def wire(request):
    """A request as one flat table: `?name` is a parameter, `@name` a header, the rest the body."""
    fields = {"": f"{request.method} {request.url}"}
    fields |= {f"?{name}": value for name, value in request.params.items()}
    fields |= {f"@{name}": value for name, value in request.headers.items()}
    return fields | dict(request.form or request.json or {})


def changes(before, after):
    old, new = wire(before), wire(after)
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}


def as_seen(request):
    body = json.dumps(request.json) if request.json else urlencode(request.form or {})
    target = urlsplit(request.url).path + "?" + urlencode(request.params)
    headers = {name.lower(): value for name, value in request.headers.items()}
    return Seen(request.method, target, headers, body.encode())


def as_reply(send):
    body = send.body if send.json is None else json.dumps(send.json)
    headers = {name.lower(): value for name, value in send.headers.items()}
    return Reply(send.status, body.encode() if isinstance(body, str) else body, headers)


def build(name, query=PLAIN_QUERY, **fields):
    return engines()[name].build(replace(query, **fields), account_for(name))


def converse(name, replies, query=PLAIN_QUERY, request=None):
    """Each request and its page, until there is no `then`.

    `replies` is a `Send`, a list of them whose last repeats, or a function from `Seen` to `Send`.
    """
    engine, account = engines()[name], account_for(name)
    request, steps = request or engine.build(query, account), []
    while request:
        assert len(steps) < 5, "the engine never finishes"
        send = replies(as_seen(request)) if callable(replies) else replies
        send = send[min(len(steps), len(send) - 1)] if isinstance(send, list) else send
        steps.append((request, engine.parse(as_reply(send), request, query, account)))
        request = steps[-1][1].then
    return steps


def page_of(name, replies, query=PLAIN_QUERY, **fields):
    return converse(name, replies, replace(query, **fields))[-1][1]
