import re
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

# Raw HTML stays text, and images are off because a remote one would tell its host who is reading.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def _align_by_class(state: Any) -> None:
    """The parser aligns a table's column with a style attribute, which the content security policy forbids."""
    for token in state.tokens:
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrs["class"] = "number"


_PARSER.core.ruler.push("align_by_class", _align_by_class)


def render(source: str) -> SafeString:
    return mark_safe(_PARSER.render(source))


_OUTWARD = {"target": "_blank", "rel": "noopener noreferrer nofollow"}


class _ItemParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """A relative link could lead a reader to a page of this site that shows others' answers."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _keep_faithful(state: Any) -> None:
    """An item is judged on what it says, so rendering must not change that."""
    for token in state.tokens:
        token.hidden = False  # every text is then in a paragraph, where the stylesheet keeps its lines and indents
        if token.type.startswith("heading"):
            token.tag, token.attrs = "p", {"class": "title"} if token.nesting > 0 else {}
        elif token.type == "list_item_open" and token.info:
            token.attrs["value"] = token.info
        elif token.type == "table_open":
            token.attrs["tabindex"] = "0"  # so that a keyboard can scroll it
        _keep_operators(token.children or [])
        for child in token.children or []:
            if child.type == "link_open":
                child.attrs = child.attrs | _OUTWARD if child.attrs["href"] else {}


def _keep_operators(tokens: list[Token]) -> None:
    """The marks in `2*x + 3*y` and `__init__` are not emphasis."""
    before, opened = "", []
    for token in tokens:
        if token.tag in ("em", "strong"):
            if token.nesting > 0:
                opened.append(token.markup == "__" or bool(re.fullmatch(r"[A-Za-z0-9)\]]", before)))
            if opened[-1] if token.nesting > 0 else opened.pop():
                token.type, token.content = "text", token.markup
            else:
                before = ""
        elif token.content:
            before = token.content[-1]


_ITEM_PARSER = _ItemParser("commonmark", {"html": False}).enable(["table", "strikethrough"])
_ITEM_PARSER.disable(["image", "reference", "newline", "lheading"])
_ITEM_PARSER.core.ruler.push("align_by_class", _align_by_class)
_ITEM_PARSER.core.ruler.push("keep_faithful", _keep_faithful)


def render_item(source: str) -> SafeString:
    """For text that nobody here wrote, such as a model's reply."""
    return mark_safe(_ITEM_PARSER.render(source).replace("<pre>", '<pre tabindex="0">'))


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", re.sub(r"\s+", " ", text))
