"""Read and match the rules of a robots.txt.

This runs in the serving process on a stranger's file, so reading takes linear time, and matching
takes turns with other work and can be cancelled.
"""

import asyncio
import re
from urllib.parse import quote, unquote_to_bytes

_RECORD = re.compile(r"\s*(user[- ]?agent|allow|dis+al+ow|crawl-delay)[\s:]+([^#]*)", re.I)
_CHARS_PER_TURN = 50_000


def rules_for(text: str, agent: str) -> str:
    """The rules that bind `agent`, strongest first: on each line, `+` or `-` and a pattern."""
    groups: dict[str, list[tuple[int, bool, str]]] = {}
    wanted = (agent.lower(), "*")
    named: set[str] = set()
    naming = False
    for record in filter(None, map(_RECORD.match, text.splitlines())):
        field, value = record[1].lower(), record[2].strip()
        if field.startswith("user"):
            if not naming:
                named, naming = set(), True
            name = value.partition(" ")[0].partition("/")[0].lower()
            if (name := name.strip("*") or name) in wanted:
                named.add(name)
                groups.setdefault(name, [])
            continue
        naming = False
        if value and field != "crawl-delay":
            for name in named:
                groups[name].append((len(value.encode()), field == "allow", value))
    rules = sorted(next((groups[name] for name in wanted if name in groups), []), reverse=True)
    return "\n".join(("+" if allow else "-") + _pattern(value) for _, allow, value in rules)


async def allows(rules: str, target: str) -> bool:
    """`target` is a URL's path and query."""
    target = _spelling(target) + "$"
    turn = 1 + _CHARS_PER_TURN // (100 + len(target))
    for number, rule in enumerate(rules.splitlines(), 1):
        if _matches(rule[1:], target):
            return rule[0] == "+"
        if number % turn == 0:
            await asyncio.sleep(0)
    return True


def _pattern(value: str) -> str:
    return "*".join(map(_spelling, value.removesuffix("$").split("*"))) + "$" * value.endswith("$")


def _spelling(text: str) -> str:
    """One way to write each byte. `*` and `$` are always escaped, which frees them as marks."""
    parts = text.split("?")
    return "?".join(quote(unquote_to_bytes(part), safe="/:@!&'()+,;=") for part in parts)


def _matches(pattern: str, target: str) -> bool:
    first, *pieces = pattern.split("*")
    if not target.startswith(first):
        return False
    position = len(first)
    for piece in pieces:
        if (found := target.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return True
