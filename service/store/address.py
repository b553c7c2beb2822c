"""Where Redis is, as its URL says. No message quotes the URL: any part may be a password."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

Node = tuple[str, int]  # host and port; port 0 makes the host the path of a Unix socket

_URL = re.compile(
    r"(?:redis(?P<tls>s)?(?:\+(?P<kind>sentinel|cluster))?|(?P<unix>unix))://"
    r"(?:(?P<user>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<hosts>[^/?]*)(?P<path>[^?]*)(?:\?(?P<query>.*))?",
    re.DOTALL,
)
_HOST = re.compile(r"(?:\[([0-9A-Fa-f:.]+)\]|((?:[\w-]{1,63}\.?)++))(?::([0-9]{1,5}))?", re.ASCII)
_ESCAPE = " (in a password, write / ? # as %2F %3F %23)"


@dataclass(frozen=True, slots=True)
class Address:
    kind: str  # `single`, `sentinel` or `cluster`
    nodes: tuple[Node, ...]
    tls: bool
    username: str
    password: str = field(repr=False)
    master: str  # the name under which the Sentinels know the server
    db: int


def parse_url(url: str) -> Address:
    if not (parts := _URL.fullmatch(url.strip())):
        raise ValueError(
            "a Redis URL starts with redis://, redis+sentinel:// or redis+cluster:// "
            "(rediss in place of redis for TLS), or with unix://"
        )
    kind = parts["kind"] or "single"
    nodes, steps = _place(parts, kind)
    options = dict(parse_qsl(parts["query"] or "", keep_blank_values=True))
    if options.keys() - {"db"}:
        raise ValueError("a Redis URL takes no option but db: use the SLUICE_REDIS__* settings")
    if kind == "sentinel" and not steps:
        raise ValueError("a Sentinel URL names its master: redis+sentinel://host:port/name")
    master = unquote(steps.pop(0)) if kind == "sentinel" else ""
    db = "/".join(steps) or options.get("db", "0")
    if not re.fullmatch("[0-9]{1,5}", db):
        raise ValueError("the database in a Redis URL is a number, as in /0" + _ESCAPE)
    if kind == "cluster" and int(db):
        raise ValueError("a Redis Cluster has only database 0")
    user, password = unquote(parts["user"] or ""), unquote(parts["password"] or "")
    if parts["password"] is None:  # `redis://secret@host`, as redis-cli reads it
        user, password = "", user
    return Address(kind, nodes, bool(parts["tls"]), user, password, master, int(db))


def _place(parts: re.Match[str], kind: str) -> tuple[tuple[Node, ...], list[str]]:
    """The nodes, and the steps of the path that are left to read."""
    if parts["unix"]:
        if parts["hosts"] or len(parts["path"]) < 2 or "@" in parts["path"]:
            raise ValueError("a Unix socket's URL has an absolute path: unix:///run/redis.sock")
        return ((unquote(parts["path"]), 0),), []
    if "@" in parts["path"] + (parts["query"] or ""):
        raise ValueError("a Redis URL has an @ after its host" + _ESCAPE)
    port = 26379 if kind == "sentinel" else 6379
    nodes = tuple(_node(host, port) for host in parts["hosts"].split(","))
    if kind == "single" and len(nodes) > 1:
        raise ValueError("several Redis hosts need redis+sentinel:// or redis+cluster://")
    return nodes, [step for step in parts["path"].split("/") if step]


def _node(text: str, default_port: int) -> Node:
    match = _HOST.fullmatch(text)
    if not match or not 0 < (port := int(match[3] or default_port)) < 65536:
        raise ValueError("a Redis URL needs a host or host:port, with a port up to 65535" + _ESCAPE)
    return match[1] or match[2], port
