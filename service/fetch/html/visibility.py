"""Decide, from markup alone, whether a reader can see an element."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

Attributes = Mapping[str, str | None]

_COMMENT_OR_PRIORITY = re.compile(r"/\*[^*]*\*/|!\s*important")
_LENGTH = re.compile(r"(-?(?:\d{1,12}(?:\.\d{0,12})?|\.\d{1,12}))([a-z%]*)")
_PIXELS = {"em": 16.0, "rem": 16.0, "pt": 1.33, "cm": 38.0, "in": 96.0, "vw": 10.0, "vh": 10.0}
_OFFSETS = ("left", "top", "right", "bottom", "text-indent", "margin-left", "margin-top")
_OFF_SCREEN = -900
_VANISHING = re.compile(
    r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0(?:px|%)?\)|scale[xy]?\(0\)"
    r"|translate[xy]?\(-\d{4,}"
)
_TRANSPARENT = re.compile(r"transparent|rgba\([^)]{5,20},\s*0(?:\.0+)?\)")
_SPOKEN_ONLY = re.compile(
    r"(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-(?:text|only)|off-?screen)(?:\s|$)"
)
_PANEL = re.compile(
    r"accordion|collaps|tab-?(?:pane|content)|tabs?_+(?:pane|content)|faq|spoiler|toggle-content"
    r"|expander",
    re.IGNORECASE,
)
_LARGE = 50  # elements: a section of a page, not a note slipped into one
_CHUNK = re.compile(r"S:[0-9a-f]+")
_STREAMED = re.compile(r'\$R([CS])\("([^"]{1,40})","([^"]{1,40})"')


class Visibility:
    """The rules for one page, which know the panels that its controls open."""

    def __init__(self, tree: LexborHTMLParser, unveiled: LexborNode | None) -> None:
        self._controlled = {
            target
            for control in tree.css("[aria-controls]")
            for target in (control.attrs.get("aria-controls") or "").split()
        }
        self._unveiled = unveiled.mem_id if unveiled else None

    def hides(self, node: LexborNode, attributes: Attributes, style: Mapping[str, str]) -> bool:
        if style and _out_of_sight(style):
            return True
        if "opacity" in style and _transparent(style, attributes) and not is_large(node):
            return True
        marked = style or "hidden" in attributes or "aria-hidden" in attributes
        if marked and _closed(attributes, style):
            return not (self._opens(attributes) or node.mem_id == self._unveiled)
        names = attributes.get("class")
        if names and ("only" in names or "idden" in names or "screen" in names):
            return bool(_SPOKEN_ONLY.search(names)) and not _speaks_for_sibling(node)
        return False

    def _opens(self, attributes: Attributes) -> bool:
        return (
            attributes.get("hidden") == "until-found"
            or attributes.get("role") == "tabpanel"
            or attributes.get("id") in self._controlled
            or bool(_CHUNK.fullmatch(attributes.get("id") or ""))
            or bool(_PANEL.search(attributes.get("class") or ""))
        )


def parse_style(style: str) -> dict[str, str]:
    declarations = _COMMENT_OR_PRIORITY.sub("", style.lower()).split(";")
    pairs = (declaration.partition(":") for declaration in declarations)
    return {name.strip(): value.strip() for name, _, value in pairs}


def unreadable_font(style: Mapping[str, str], inherited: bool) -> bool:
    """Layouts zero a container's font and restore it inside, so this is inherited, not final."""
    if _TRANSPARENT.fullmatch(style.get("color", "")) and "text" not in (
        style.get("background-clip"),
        style.get("-webkit-background-clip"),
    ):
        return True
    value = style.get("font-size") or style.get("font", "")
    size = _pixels(value)
    if size is None:
        return inherited
    relative = value.endswith(("%", "em")) and not value.endswith("rem")
    return size < 2 or (inherited and relative)


def place_streamed(tree: LexborHTMLParser, html: str) -> None:
    """Do what React's inline scripts do: move each hidden chunk to where its placeholder is."""
    moves = _STREAMED.findall(html)
    if not moves:
        return
    nodes = {node.id: node for node in tree.css("template[id], [hidden][id], [hidden] > [id]")}
    for kind, first, second in moves:
        target, source = (first, second) if kind == "C" else (second, first)
        placeholder, chunk = nodes.pop(target, None), nodes.pop(source, None)
        if placeholder is None or chunk is None:
            continue
        if any(node.mem_id == chunk.mem_id for node in _lineage(placeholder)):
            continue
        if kind == "C":
            _remove_loading_state(placeholder)
        for child in list(chunk.iter(include_text=True)):
            placeholder.insert_before(child, move=True)


def _remove_loading_state(placeholder: LexborNode) -> None:
    doomed: list[LexborNode] = []
    depth, node = 1, placeholder.next
    while node is not None:
        marker = node.comment_content or ""
        depth += marker.startswith("$") - (marker == "/$")
        if not depth:
            for each in doomed:
                each.decompose(recursive=False)
            return
        doomed.append(node)
        node = node.next


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent


def is_large(node: LexborNode) -> bool:
    return any(True for _ in islice(node.traverse(), _LARGE, None))


def _closed(attributes: Attributes, style: Mapping[str, str]) -> bool:
    """Hidden in one of the ways that tabs and accordions also use."""
    if "hidden" in attributes:
        return True
    if "aria-hidden" in attributes and (attributes["aria-hidden"] or "").lower() == "true":
        return True
    if not style:
        return False
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return True
    if style.get("content-visibility") == "hidden":
        return True
    flat = [_tiny(style, side) or _tiny(style, f"max-{side}") for side in ("width", "height")]
    # A box of no height whose padding gives it a shape is the usual frame for a video or image.
    if any(flat) and not ("padding-bottom" in style or "padding-top" in style):
        return all(flat) or any(
            style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-y")
        )
    return False


def _out_of_sight(style: Mapping[str, str]) -> bool:
    for name in _OFFSETS:
        if name in style and (_pixels(style[name]) or 0) <= _OFF_SCREEN:
            return True
    for name in ("clip", "clip-path", "transform"):
        if name in style and _VANISHING.match(style[name]):
            return True
    return False


def _transparent(style: Mapping[str, str], attributes: Attributes) -> bool:
    opacity = _pixels(style["opacity"])
    if opacity is None or opacity > 0.02:
        return False
    # Site builders start sections transparent, and fade them in as the reader scrolls.
    fades_in = "data-w-id" in attributes or any(
        name.startswith(("transform", "transition", "animation", "will-change")) for name in style
    )
    return not fades_in


def _speaks_for_sibling(node: LexborNode) -> bool:
    """Prices and ratings are often drawn `aria-hidden`, beside a short copy for screen readers."""
    for step in ("next", "prev"):
        sibling = getattr(node, step)
        if sibling is not None and sibling.is_text_node:
            sibling = getattr(sibling, step)
        if sibling is not None and sibling.attributes.get("aria-hidden") == "true":
            text = node.text(strip=True)
            return len(text) <= 40 and any(map(str.isdigit, text))
    return False


def _tiny(style: Mapping[str, str], name: str) -> bool:
    size = _pixels(style[name]) if name in style else None
    return size is not None and size <= 1 and (size == 0 or not style[name].endswith("%"))


def _pixels(value: str) -> float | None:
    length = _LENGTH.match(value)
    return float(length[1]) * _PIXELS.get(length[2], 1.0) if length else None
