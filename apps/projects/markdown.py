import re

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

# Raw HTML stays text, and images are off because a remote one would tell its host who is reading.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def render(source: str) -> SafeString:
    return mark_safe(_PARSER.render(source))


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>#|~&!])", r"\\\1", re.sub(r"\s+", " ", text))
