"""A post that is shown only as context, as one plain text."""

from collections.abc import Iterable

from apps.review.data.context import Stored
from apps.review.data.sampling import masked
from apps.review.models import Account

_ATTACHED = {"media": "Alt text", "poll": "Poll options", "card": "Linked page"}


def flat(text: str, warning: str, context: Iterable[Stored]) -> str:
    """Without the words of a post that it quotes: they are a third account's, and erasure could not find them here."""
    own, done, below = "", 0, []
    for part in sorted(context, key=lambda part: part.get("at", 0)):
        kind, words = part["kind"], part.get("text", "")
        if "at" in part:
            own += text[done : part["at"]] + _in_text(kind, words)
            done = part["at"]
        elif kind == "quote":
            below.append("[Quotes another post]")
        elif words or kind == "media":
            below.append(f"[{_ATTACHED[kind]}: {words}]" if words else "[A picture or video with no alt text]")
    above = f"[Content warning: {warning}]" if warning else ""
    return "\n".join(filter(None, [above, (own + text[done:]).strip(), *below]))


def _in_text(kind: str, words: str) -> str:
    if kind == "quote":
        return f"[Quoted: {words}]\n"
    return f" [Struck out: {words}] " if kind == "struck" else f" {words} "


def nameless(text: str) -> str:
    """For another account's post. Its author, or someone whom it mentions, may be the reporter or on a list."""
    return masked(text, Account())
