"""Search results as a cited list for a prompt, and as a spreadsheet."""

import csv
import io
import re

from service.models.search import SearchReply

_MARKUP = re.compile(r"[\\`*\[\]<]|(?<!\w)_|_(?!\w)|^[#>+=|~-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
_URL_BREAKER = re.compile(r"[\s()<>\\]")
_FORMULA_START = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_AFTER_SEMICOLON = re.compile(r"(?<=;)(?=[\s\"]*[=+@-])")
_COLUMNS = (
    "rank",
    "title",
    "url",
    "content",
    "source",
    "date_published",
    "author",
    "language",
    "relevance_score",
    "credibility_score",
    "engines",
    "summary",
)


def _line(text: str) -> str:
    """Web text on one line, in which nothing is markup, so that it cannot forge an entry."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _target(url: str) -> str:
    return _URL_BREAKER.sub(lambda c: "".join(f"%{byte:02X}" for byte in c[0].encode()), url)


def as_markdown(reply: SearchReply) -> str:
    blocks = []
    pages = {page.url: page for page in reply.pages}
    for number, result in enumerate(reply.results, 1):
        date = result.metadata.date_published
        title = _line(result.title or result.metadata.source)
        lines = [
            f"{number}. [{title}]({_target(result.url)})" + (f" ({date[:10]})" if date else "")
        ]
        if text := result.summary or result.content:
            lines.append(f"   {_line(text)}")
        if page := pages.get(result.url):
            lines += (f"   > {line}" for line in page.text.splitlines())
        blocks.append("\n".join(lines))
    notes = [f"Note: {_line(warning)}" for warning in reply.warnings]
    return "\n\n".join([*(blocks or ["No results."]), *notes]) + "\n"


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _AFTER_SEMICOLON.sub("'", " ".join(value.split()))
    return "'" + text if text.startswith(_FORMULA_START) else text


def as_csv(reply: SearchReply) -> str:
    """The byte-order mark is how Excel knows that a CSV file is UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(_COLUMNS)
    for rank, result in enumerate(reply.results, 1):
        row = result.model_dump() | result.metadata.model_dump()
        row |= {"rank": rank, "engines": " ".join(result.metadata.engines)}
        writer.writerow(_cell(row[column]) for column in _COLUMNS)
    return "\ufeff" + out.getvalue()
