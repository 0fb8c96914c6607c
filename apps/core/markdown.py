import re
from typing import Any

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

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


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", re.sub(r"\s+", " ", text))
