"""Walk a parsed document once, without recursion, and cut its visible text into blocks."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from service.fetch.html import page as p
from service.fetch.html.maths import formula
from service.fetch.html.page import Block, Element, Page, Run
from service.fetch.html.visibility import Attributes, Visibility, parse_style, unreadable_font
from service.text.invisible import strip_invisible


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_BOXES = _tags(
    "address article aside blockquote button caption center dd details dialog dir div dl dt "
    "fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main "
    "menu nav noscript ol p pre search section summary table tbody td tfoot th thead tr ul xmp"
)
_NOT_TEXT = _tags(
    "-comment audio canvas datalist embed iframe input link map meta meter noembed noframes "
    "object progress rp rt select source style svg template textarea title video"
)
_LEAVES = _tags("br img math script")
_FLAGS = {
    tag: flag
    for tags, flag in {
        "b strong": p.BOLD,
        "i em": p.ITALIC,
        "code kbd samp tt": p.CODE,
        "del s strike": p.STRUCK,
        "sup": p.SUPERSCRIPT,
        "sub": p.SUBSCRIPT,
        "pre xmp": p.PRE,
        "h1 h2 h3 h4 h5 h6": p.HEADING,
        "li": p.LIST_ITEM,
        "table": p.TABLE,
        "blockquote": p.QUOTE,
        "figure": p.FIGURE,
        "figcaption caption": p.CAPTION,
        "dl": p.DEFINITIONS,
        "details": p.DETAILS,
        "nav menu": p.NAV,
        "header": p.HEADER,
        "footer": p.FOOTER,
        "aside": p.ASIDE,
        "main": p.MAIN,
        "article": p.ARTICLE,
        "section": p.SECTION,
        "form": p.FORM,
        "button label": p.CONTROL,
        "dialog": p.DIALOG,
        "time": p.TIME,
        "noscript": p.NOSCRIPT,
    }.items()
    for tag in tags.split()
}
_ROLES = {
    "navigation": p.NAV,
    "menu": p.NAV,
    "banner": p.HEADER,
    "contentinfo": p.FOOTER,
    "complementary": p.ASIDE,
    "main": p.MAIN,
    "article": p.ARTICLE,
    "button": p.CONTROL,
    "tab": p.CONTROL,
    "dialog": p.DIALOG,
    "alertdialog": p.DIALOG,
    "tabpanel": p.DETAILS,
    "heading": p.HEADING,
}
_STRUCK_CLASS = re.compile(r"(?:^|[\s_-])(?:line-through|strike(?:d|-?through)?)(?:\s|$)")
# Line numbers beside code, and the edit link beside a heading.
_ORNAMENT = re.compile(r"(?:^|\s)(?:linenos?|line-?number|lnt|rouge-gutter|mw-editsection)(?:\s|$)")
_PERMALINKS = ("¶", "#", "§", "🔗")
_ORNAMENTED = p.PRE | p.HEADING | p.TABLE
_VERBATIM = p.PRE | p.CODE | p.SUPERSCRIPT | p.SUBSCRIPT


def read_page(
    tree: LexborHTMLParser, *, unveiled: LexborNode | None = None, noscript: bool = False
) -> Page:
    reader = _Reader(
        Visibility(tree, unveiled), _NOT_TEXT if noscript else _NOT_TEXT | {"noscript"}
    )
    if tree.body is not None:
        reader.walk(tree.body)
    return reader.page


class _Reader:
    def __init__(self, visibility: Visibility, skipped: frozenset[str]) -> None:
        self.page = Page(elements=[Element("body", {}, -1, 0, None, 0)])
        self._visibility = visibility
        self._skipped = skipped
        self._runs: list[Run] = []
        self._first = self._last = -1  # the elements of the open block's first and last words
        self._line_ended = False

    def walk(self, body: LexborNode) -> None:
        elements = self.page.elements
        resume: list[LexborNode | None] = []
        node, current = body.first_child, 0
        while node is not None or resume:
            if node is None:
                element = elements[current]
                if (
                    self._runs
                    and element.box == current
                    and not elements[element.parent].flags & p.PRE
                ):
                    self._flush()
                node, current = resume.pop(), element.parent
                continue
            tag = node.tag or ""
            if tag == "-text":
                self._text(node, current)
            elif tag in self._skipped:
                self.page.unseen.append(node)
            elif tag in _LEAVES:
                self._leaf(node, tag, current)
            elif self._open(node, tag, current):
                resume.append(node.next)
                node, current = node.first_child, len(elements) - 1
                continue
            node = node.next
        self._flush()

    def _open(self, node: LexborNode, tag: str, parent: int) -> bool:
        elements = self.page.elements
        above, attributes = elements[parent], node.attributes
        flags = above.flags | _FLAGS.get(tag, 0)
        is_box, href = tag in _BOXES, above.href
        if attributes:
            style = parse_style(attributes["style"] or "") if "style" in attributes else {}
            if self._visibility.hides(node, attributes, style) or (
                flags & _ORNAMENTED and _ORNAMENT.search(attributes.get("class") or "")
            ):
                self.page.unseen.append(node)
                self.page.hidden.append(node)
                return False
            flags = _styled(flags, attributes, style)
            if tag == "a" and "href" in attributes:
                flags, href = flags | p.LINK, attributes["href"]
        if (tag == "dialog" and "open" not in attributes) or (tag == "button" and flags & p.PRE):
            self.page.unseen.append(node)
            return False
        if above.flags & p.PRE:
            self._start_code_line(tag, attributes, above)
        elif is_box and self._runs:
            self._flush()
        box = len(elements) if is_box else above.box
        elements.append(Element(tag, attributes, parent, flags, href, box))
        return True

    def _text(self, node: LexborNode, index: int) -> None:
        text, element = node.text_content or "", self.page.elements[index]
        if text.isspace() or not text:
            if self._runs or element.flags & p.PRE:
                self._runs.append((text, element))
        elif element.flags & p.UNREADABLE or (text in _PERMALINKS and "#" in (element.href or "")):
            self.page.unseen.append(node)
        else:
            self._add(text, index)

    def _add(self, text: str, index: int) -> None:
        element = self.page.elements[index]
        if self._first < 0:
            self._first = index
        elif index != self._last and _needs_space(self._runs[-1], (text, element)):
            self._runs.append((" ", self.page.elements[element.box]))
        self._runs.append((text, element))
        self._last, self._line_ended = index, False

    def _leaf(self, node: LexborNode, tag: str, parent: int) -> None:
        elements = self.page.elements
        above, attributes = elements[parent], node.attributes
        element = Element(tag, attributes, parent, above.flags, above.href, above.box)
        if tag == "br":
            if self._line_ended and not above.flags & (p.PRE | p.HEADING):
                self._flush()
            elif self._runs:
                self._runs.append(("\n", element))
                self._line_ended = True
            return
        if tag == "script":
            self.page.unseen.append(node)
        source = formula(node, tag, attributes, self._visibility)
        if tag == "script" and not source:
            return
        # A formula's image is `aria-hidden` in favour of MathML that is itself not displayed.
        marks = (
            {k: v for k, v in attributes.items() if k != "aria-hidden"} if source else attributes
        )
        style = parse_style(attributes["style"] or "") if "style" in attributes else {}
        if (above.flags & p.UNREADABLE and source) or self._visibility.hides(node, marks, style):
            self.page.unseen.append(node)
        elif source:
            element.flags |= p.MATHS
            elements.append(element)
            self._add(source, len(elements) - 1)
        elif tag == "img":
            self._runs.append((" ", element))

    def _start_code_line(self, tag: str, attributes: Attributes, above: Element) -> None:
        """Highlighters wrap each line in an element, and may leave out the newline."""
        is_line = tag in _BOXES or "line" in (attributes.get("class") or "").split()
        if is_line and self._runs and not self._runs[-1][0].endswith("\n"):
            self._runs.append(("\n", above))

    def _flush(self) -> None:
        if not self._runs:
            return
        runs, first, last = self._runs, self._first, self._last
        self._runs, self._first, self._last, self._line_ended = [], -1, -1, False
        page = self.page
        if first < 0:
            images = [run for run in runs if run[1].tag == "img"]
            if images:
                image = images[0][1]
                page.pictures.append((len(page.blocks), Block(images, "", image.box, image.flags)))
            return
        text = " ".join(strip_invisible("".join([run[0] for run in runs])).split())
        # Parents precede their children, so stepping up from the later one finds what holds both.
        while first != last:
            first, last = min(first, last), page.elements[max(first, last)].parent
        if text:
            page.blocks.append(Block(runs, text, first, page.elements[first].flags))


def _styled(flags: int, attributes: Attributes, style: dict[str, str]) -> int:
    if "role" in attributes:
        flags |= _ROLES.get(attributes["role"] or "", 0)
    names = attributes.get("class")
    if names and ("strike" in names or "through" in names) and _STRUCK_CLASS.search(names):
        flags |= p.STRUCK
    if not style:
        return flags
    if "line-through" in (style.get("text-decoration") or style.get("text-decoration-line", "")):
        flags |= p.STRUCK
    if style.get("vertical-align") == "super":
        flags |= p.SUPERSCRIPT
    if unreadable_font(style, bool(flags & p.UNREADABLE)):
        return flags | p.UNREADABLE
    return flags & ~p.UNREADABLE


def _needs_space(left: Run, right: Run) -> bool:
    """Style sheets set many inline elements apart. Guess which, without splitting a word."""
    (before, one), (after, other) = left, right
    end, start = before[-1:], after[0]
    if not (start.isalnum() or start in "$€£¥") or not (end.isalnum() or end in ".,:!?)%"):
        return False
    if (one.flags | other.flags) & _VERBATIM or end >= "\u2e80" or start >= "\u2e80":
        return False
    if start.isdigit() and end in ".,:":
        return end == ":" and not before[-2:-1].isdigit()  # 19.99 and 10:30 in pieces
    if len(before) == 1 and end.isalpha():
        return False  # a drop capital, or a word animated letter by letter
    if not start.islower() and not (end.isupper() or end.isdigit()):
        return True
    siblings = one.parent == other.parent
    if one.href is not None and other.href is not None and one.href != other.href:
        return True
    return siblings and (
        one.attributes.get("class") != other.attributes.get("class")
        or end.isdigit() != start.isdigit()
    )
