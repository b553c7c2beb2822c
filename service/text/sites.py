"""Lists of sites, for blacklists and whitelists: a host, its subdomains, and perhaps a path."""

import ipaddress
import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from service.text.urls import ascii_host, host_of

HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_SCHEME = re.compile(r"(?:[a-zA-Z][a-zA-Z0-9+.-]*|\*)?://|//")


def _plain_path(path: str) -> str:
    """A path as the server will read it, so that `/a/../b` and `/%62` do not slip past `/b`."""
    return posixpath.normpath("/" + unquote(path).replace("\\", "/").lstrip("/")).rstrip("/")


def _is_ipv6(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).version == 6
    except ValueError:
        return False


def without_www(host: str) -> str:
    """Whoever pastes `www.example.com` means the site, but `www.com` is not all of `com`."""
    if not host.startswith("www."):
        return host
    bare = host[4:]
    first, _, rest = bare.partition(".")
    under_country = len(rest) == 2 and first in ("co", "com", "gov", "org", "net", "ac", "edu")
    return bare if rest and not under_country else host


def parse_site(entry: str) -> str:
    """The normal form of a site as people paste it: `example.com` or `example.com/path`."""
    text = entry.strip().removeprefix("site:")
    if scheme := _SCHEME.match(text):
        text = text[scheme.end() :]
    try:
        parts = urlsplit("//" + text.removeprefix("*.").removeprefix("."))
        host, _ = ascii_host(parts.hostname or ""), parts.port
    except ValueError:
        host = ""
    if len(text.splitlines()) > 1 or "\t" in text:  # which `urlsplit` would silently join
        host = ""
    if _is_ipv6(host):
        host = f"[{host}]"
    elif not HOST.fullmatch(host) or len(host) > 253:
        raise ValueError(
            f"{entry[:100]!r} is not a site; write `example.com`, `*.example.com` "
            "or `https://example.com/path`"
        )
    path = parts.path.removesuffix("*")
    if "*" in path:
        raise ValueError(f"{entry[:100]!r}: a path may have `*` only at its end")
    return without_www(host) + _plain_path(path)


class Sites:
    """A lookup costs one set probe for each label of the host, however long the list is."""

    def __init__(self, sites: Iterable[str] = ()) -> None:
        self._hosts: set[str] = set()
        self._paths: dict[str, list[str]] = {}
        self.replace(sites)

    def replace(self, sites: Iterable[str]) -> None:
        """Takes sites in `parse_site`'s form. Lookups go on meanwhile, on the old list."""
        hosts: set[str] = set()
        paths: dict[str, list[str]] = {}
        for site in sites:
            host, slash, path = site.partition("/")
            if slash:
                paths.setdefault(host.strip("[]"), []).append(f"/{path}/")
            else:
                hosts.add(host.strip("[]"))
        self._hosts, self._paths = hosts, paths

    def __bool__(self) -> bool:
        return bool(self._hosts or self._paths)

    def matches(self, url: str) -> bool:
        if not self:
            return False
        host = host_of(url)
        while host:
            if host in self._hosts:
                return True
            if prefixes := self._paths.get(host):
                path = _plain_path(urlsplit(url.replace("\\", "/")).path) + "/"
                if path.startswith(tuple(prefixes)):
                    return True
            host = host.partition(".")[2]
        return False
