"""Turn an HTML page into its main text and metadata."""

from dataclasses import dataclass
from typing import Literal

from service.text.invisible import strip_invisible

__all__ = ["Extracted", "extract"]


@dataclass(frozen=True)
class Extracted:
    text: str
    title: str = ""
    author: str | None = None
    date_published: str | None = None
    language: str | None = None
    problem: tuple[Literal["bot_wall", "no_content"], str] | None = None
    refresh_url: str | None = None


def extract(
    html: str,
    url: str,
    *,
    format: Literal["markdown", "text"] = "markdown",
    links: bool = False,
    images: bool = False,
    extractor: Literal["auto", "trafilatura"] = "auto",
) -> Extracted:
    import trafilatura
    from selectolax.lexbor import LexborHTMLParser

    html = strip_invisible(html)
    text = trafilatura.extract(
        html,
        url=url,
        output_format="markdown" if format == "markdown" else "txt",
        include_links=links,
        include_images=images,
    )
    title = LexborHTMLParser(html).css_first("title")
    return Extracted(
        text=text or "",
        title=title.text().strip() if title else "",
        problem=None if text else ("no_content", "The page has no readable text."),
    )
