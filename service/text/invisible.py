"""Remove characters that a reader cannot see, but that a language model reads."""

import re
import unicodedata

# A black flag, a region code and a subdivision code in tag letters, then the cancel tag. Only the
# three flags that Unicode recommends are drawn; any other spelling would be a place to hide text.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in code) + "\U000e007f"
    for code in ("gbeng", "gbsct", "gbwls")
)
_ALWAYS = (
    "\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f"  # controls, other than white space
    "\u00ad\u200b\u2060-\u2064\u206a-\u206f\ufeff\ufff9-\ufffb"  # zero width
    "\u115f\u1160\u3164\uffa0"  # Hangul fillers
    "\u202a-\u202e\u2066-\u2069"  # bidi embeddings, overrides and isolates
    "\ud800-\udfff"  # lone surrogates, which cannot be encoded
    "\U000e0000-\U000e007f"  # tag characters
)
_JOINERS = "\u200c\u200d"
_DIRECTION_MARKS = "\u200e\u200f\u061c"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_SOMETIMES = _JOINERS + _DIRECTION_MARKS + _SELECTORS

_NEVER_SEEN = re.compile(f"({_FLAGS})|[{_ALWAYS}]+")
_MODIFIERS = re.compile(f"[{_SOMETIMES}]+")
_ANY = re.compile(f"[{_ALWAYS}{_SOMETIMES}]")
# The most that real text needs in a row: a selector, a joiner (or one of each kind) and a mark.
_USEFUL = re.compile(f"[{_SELECTORS}]?(?:\u200d\u200c|[{_JOINERS}])?[{_DIRECTION_MARKS}]?")
_FIRST_SHAPED = "\u0590"  # Latin, Greek, Cyrillic and Armenian lie below, and use no joiners


def has_invisible(text: str) -> bool:
    """Whether `strip_invisible` has any character to judge, which is what takes it time."""
    return not (text.isascii() and text.isprintable()) and _ANY.search(text) is not None


def strip_invisible(text: str) -> str:
    """Drop tag characters, controls and stray zero-width characters.

    The joiners of Persian, Indic scripts and emoji stay, as do variation selectors and flags.
    """
    if not has_invisible(text):
        return text
    return _MODIFIERS.sub(_needed_part, _NEVER_SEEN.sub(r"\1", text))


def _needed_part(run: re.Match[str]) -> str:
    before = run.string[max(run.start() - 1, 0) : run.start()]
    after = run.string[run.end() : run.end() + 1]
    useful = _USEFUL.match(run[0])
    if useful is None or not useful[0]:
        return ""
    first = useful[0][0]
    if first in _DIRECTION_MARKS:
        needed = _right_to_left(before) or _right_to_left(after)
    elif first in _JOINERS:
        needed = before >= _FIRST_SHAPED or _right_to_left(after)
    else:
        needed = not before.isascii() or after == "\u20e3"  # the keycap follows a digit
    return useful[0] if needed else ""


def _right_to_left(character: str) -> bool:
    return bool(character) and unicodedata.bidirectional(character) in ("R", "AL", "AN")
