"""Plain, bounded text from whatever an engine calls a title or a snippet."""

import html
import re

SNIPPET_CHARS = 1000

_CODE = re.compile(r"<(script|style)\b[^<>]*>.*?</\1>", re.I | re.S)
_ATTRIBUTES = r"(?:\s+[\w-]+=[^<>]*)?\s*/?>"
_INLINE = re.compile(
    rf"</?(?:a|b|i|u|em|strong|span|mark|font|sub|sup|small|code|cite|wbr|img){_ATTRIBUTES}", re.I
)
_BLOCK = re.compile(rf"</?(?:br|hr|p|div|li|ul|ol|h[1-6]|table|tr|td|th){_ATTRIBUTES}", re.I)
# The semicolon is required, or `?a=1&copy=2` would gain a copyright sign.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,31});")
# Half of an emoji, left by an engine that cut its snippet there, cannot be encoded as UTF-8.
_UNWRITABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff]")
_LINK = re.compile(r"(!?)\[([^\[\]]*)\]\((?:[^()\s]|\([^()\s]*\))*(?: \"[^\"]*\")?\)")
_HEADING = re.compile(r"(?<!\S)#{2,6} |(?:^|(?<=\. ))# ", re.M)
_BOLD = re.compile(r"(?<![\w*])\*\*(?=\S)([^*]+)\*\*")


def tidy(value: object, limit: int = SNIPPET_CHARS) -> str:
    """One line of at most `limit` characters. Anything but a string is empty."""
    if not isinstance(value, str):
        return ""
    text = value[: limit * 4]
    if not text.isprintable():
        text = " ".join(_UNWRITABLE.sub("", text).split())
    elif "  " in text:
        text = " ".join(text.split())
    text = text.strip()
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1] + "…"


def plain(value: object, limit: int = SNIPPET_CHARS) -> str:
    """Drops HTML markup, but not text that only looks like it: `vector<int>`, `the <p> tag`."""
    if not isinstance(value, str):
        return ""
    text = value[: limit * 8]
    if "<" in text and ("</" in text or "<br" in text or "<img " in text):
        text = _BLOCK.sub(" ", _INLINE.sub("", _CODE.sub(" ", text)))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return tidy(text, limit)


def without_markdown(value: object) -> str:
    """Drops the headings, links, images and bold type of a page that was stored as Markdown."""
    if not isinstance(value, str):
        return ""
    text = value[: SNIPPET_CHARS * 8]
    if "](" in text:
        text = _LINK.sub(lambda link: "" if link[1] else link[2], text)
    if "# " in text:
        text = _HEADING.sub("", text)
    return _BOLD.sub(r"\1", text) if "**" in text else text


def joined(passages: object) -> str:
    """Several passages of one page as one snippet."""
    if not isinstance(passages, list):
        return ""
    return " … ".join(text for text in passages if isinstance(text, str) and text)
